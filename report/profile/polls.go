package profile

import "strings"

// UntimedPolls says which functions' times are estimates, or is "" if none is.
func (s *Summary) UntimedPolls() string {
	var names []string
	for _, name := range ByTime(s.Calls) {
		if s.Calls[name].Untimed > 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return "The time in " + strings.Join(names, ", ") + " is an estimate: some brief empty polls were counted and not timed. IPM_TIME_POLLS=1 times them all."
}

// UntimedAt returns how many of a site's calls are polls whose time is an estimate.
func (s *Summary) UntimedAt(site SiteCall) int64 {
	if total := s.Sites[site]; total != nil {
		return total.Untimed
	}
	return 0
}
