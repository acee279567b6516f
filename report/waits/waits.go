// Package waits splits the time of MPI calls into waiting and transfer, from
// the profile alone. All that it returns is an estimate.
package waits

import "goipm/report/profile"

// Split is a job's MPI time, divided by cause.
type Split struct {
	Ideal profile.Value // Ti: seconds that the job would take on an ideal network
	Sites map[profile.SiteCall]SiteSplit
}

// SiteSplit is one call site's time, summed over ranks.
type SiteSplit struct {
	Wait, Transfer profile.Seconds
}

// Estimate splits the job's MPI time.
func Estimate(s *profile.Summary) Split { return Split{} }
