package jsonout

import "goipm/report/profile"

// ioCalls returns the file calls, which "calls" lists after MPI's.
func ioCalls(s *profile.Summary) map[string]*profile.CallTotal { return s.IO.Calls }

// ioRegionCalls returns a region's file calls. They are known only where the run has no other region.
func ioRegionCalls(s *profile.Summary, path string) map[string]*profile.CallTotal {
	if path == profile.NoRegion && len(s.Regions) == 1 {
		return s.IO.Calls
	}
	return nil
}

func (d *document) io() {
	files := &d.s.IO
	if len(files.Calls) == 0 {
		d.set("io", nil)
		return
	}
	d.set("io", map[string]any{
		"seconds": spreadOf(files.Time), "bytes": spreadOf(files.Bytes), "count": spreadOf(files.Count),
		"files": spreadOf(files.Files), "sizes": sizeClasses(files.Sizes),
	})
}
