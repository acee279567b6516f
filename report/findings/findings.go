// Package findings names the causes of lost time, and what to try for each.
package findings

import "goipm/report/profile"

// Finding is one cause of lost time.
type Finding struct {
	Kind     string          // such as "load_imbalance"
	Title    string          // such as "Load imbalance"
	Severity float64         // the share of the job's core time lost
	Ranks    profile.RankSet // the cause, not the victims
	Site     profile.SiteKey // the zero value if no site is to blame
	Call     string
	Region   string // a region's path, or ""
	Evidence string // sentences with figures
	Advice   string
}
