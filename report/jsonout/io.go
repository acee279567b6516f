package jsonout

import "goipm/report/profile"

// ioCalls returns the file calls, which "calls" lists after MPI's.
func ioCalls(s *profile.Summary) map[string]*profile.CallTotal { return s.IO.Calls }

// ioRegionCalls returns the file calls of a region and those nested in it.
func ioRegionCalls(s *profile.Summary, path string) map[string]*profile.CallTotal {
	return s.IO.InRegion(path)
}

type fileUse struct {
	Reads        int64           `json:"reads"`
	BytesRead    *int64          `json:"bytes_read"`
	ReadTime     profile.Seconds `json:"read_seconds"`
	Writes       int64           `json:"writes"`
	BytesWritten *int64          `json:"bytes_written"`
	WriteTime    profile.Seconds `json:"write_seconds"`
	OtherCalls   int64           `json:"other_calls"`
	OtherTime    profile.Seconds `json:"other_seconds"`
}

func fileUseOf(u profile.FileUse) fileUse {
	return fileUse{u.Reads, amount(u.BytesRead), u.ReadTime, u.Writes, amount(u.BytesWritten), u.WriteTime, u.OtherCalls, u.OtherTime}
}

func (d *document) io() {
	io := &d.s.IO
	if len(io.Calls) == 0 {
		d.set("io", nil)
		return
	}
	type file struct {
		Path    string `json:"path"`
		Ranks   int    `json:"ranks"`
		Partial bool   `json:"partial"`
		fileUse
	}
	files := []file{}
	for _, path := range io.Busiest() {
		total := io.ByFile[path]
		files = append(files, file{path, total.Ranks, total.Partial, fileUseOf(total.FileUse)})
	}
	detailed := !d.s.Job.ByIPM()
	d.set("io", map[string]any{
		"seconds": spreadOf(io.Time), "bytes": spreadOf(io.Bytes), "count": spreadOf(io.Count), "files": spreadOf(io.Files),
		"sizes":   ifKnown(sizeClasses(io.Sizes), detailed),
		"by_file": ifKnown(files, detailed), "other_files": ifKnown(fileUseOf(io.Others), detailed),
	})
}
