// Package symbols turns addresses into functions, files and lines.
package symbols

import (
	"time"

	"goipm/report/profile"
)

// Options say where to look for binaries, and for how long.
type Options struct {
	Folders []string          // searched by build ID, beside the recorded path and the system's debug folder
	Budget  time.Duration     // objects that would take longer are left; 0 for no limit
	Only    []profile.SiteKey // nil for every site
}

// Resolve fills in the Source of s.Places.
func Resolve(s *profile.Summary, options Options) {}
