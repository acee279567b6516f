package view

import (
	"maps"

	tab "goipm/internal/tabular"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

func ioTables(v *View) []*tab.Table {
	return []*tab.Table{v.IO(), v.Files(len(v.s.IO.ByFile)), v.FileSizes(), v.RegionIO()}
}

// ofFiles returns a table that rests on the POSIX and stdio calls. With detailed it needs more than IPM's logs have.
func (v *View) ofFiles(t *tab.Table, detailed bool) *tab.Table {
	t.Unless(v.s.Failure(profile.ModuleIO)).IfAsked(len(v.s.IO.Calls) > 0, "no POSIX or stdio call on a file was recorded")
	return t.IfAsked(!detailed || !v.s.Job.ByIPM(), "IPM's logs do not hold it")
}

// fileCalls returns the POSIX and stdio functions, and MPI-IO's.
func (v *View) fileCalls() map[string]*profile.CallTotal {
	calls := maps.Clone(v.s.IO.Calls)
	for name, total := range v.s.Calls {
		if mpicall.Lookup(name).Kind == mpicall.File && v.mpiAbsent == "" {
			profile.At(&calls, name).Merge(total)
		}
	}
	return calls
}

// FileCalls has them for people. Programs get them among the Calls.
func (v *View) FileCalls() *tab.Table {
	t := callTable("", "File calls", "Of the run", callsOf(v.fileCalls(), v.inRun()))
	t.Caption = "POSIX, stdio and MPI-IO, summed over ranks and threads. A write may end in the kernel's cache, long before the data reach a disk."
	if t.Len > 0 && v.mpiAbsent != "" {
		t.Warnings = []string{"MPI-IO is " + tab.Absence(v.mpiAbsent) + "."}
	}
	return t.Unless(v.s.Failure(profile.ModuleIO))
}

// IO has the totals of the POSIX and stdio calls.
func (v *View) IO() *tab.Table {
	io, but := &v.s.IO, ""
	if len(v.fileCalls()) > len(io.Calls) {
		but = ", without MPI-IO"
	}
	total, detailed := io.Total(), !v.s.Job.ByIPM()
	t := tab.Record("io", "File I/O", "all ranks")
	t.Set("seconds", "", tab.Seconds, tab.Spread(io.Time))
	t.Set("count", "", tab.Count, tab.Spread(io.Count))
	t.Set("bytes", "", tab.Bytes, tab.Spread(io.Bytes).Or(notInLog))
	t.Set("files", "", tab.Count, tab.Spread(io.Files).Or(notInLog))
	t.Set("bytes_read", "Read"+but, tab.Bytes, bytes(total.BytesRead).If(detailed))
	t.Set("bytes_written", "Written"+but, tab.Bytes, bytes(total.BytesWritten).If(detailed))
	t.Set("", "Most files on a rank", tab.Count, most(io.Files))
	return v.ofFiles(t, false)
}

// file is a row of Files. The other files have no path.
type file struct {
	path string
	profile.FileTotal
}

// OtherFilesName names the row of the files that have none of their own.
const OtherFilesName = "(other files)"

// Files has at most limit of the busiest files, and then a row for all others if there are any.
func (v *View) Files(limit int) *tab.Table {
	io := &v.s.IO
	var files []file
	others := file{FileTotal: profile.FileTotal{FileUse: io.Others}}
	for i, path := range io.Busiest() {
		if i < limit {
			files = append(files, file{path, *io.ByFile[path]})
		} else {
			others.Add(io.ByFile[path].FileUse)
		}
	}
	caption := "POSIX and stdio calls. Other calls open, close, seek or flush."
	if others.Calls() > 0 {
		files = append(files, others)
		caption += " Only each rank's busiest files are named, so some of a named file's calls may be among those of the other files."
	}
	t := v.fileTable(files)
	t.Caption = caption
	return t
}

// OtherFiles has one row, for the calls on files that the Summary does not name, even if there were none.
func (v *View) OtherFiles() *tab.Table {
	return v.fileTable([]file{{FileTotal: profile.FileTotal{FileUse: v.s.IO.Others}}})
}

func (v *View) fileTable(files []file) *tab.Table {
	t := tab.Of("files", "Files", files)
	t.WorstFirst = "seconds"
	t.Named(func(f file) string {
		if f.Ranks == 0 {
			return OtherFilesName
		}
		return f.path
	})
	t.Label("path", "File", tab.Code, func(f file) tab.Cell {
		if f.Ranks == 0 {
			return tab.Cell{}.Showing("other files")
		}
		return tab.Text(f.path)
	})
	t.Add("seconds", "Time", tab.Seconds, func(f file) tab.Cell { return tab.Float(f.Time()) })
	t.Add("count", "", tab.Count, func(f file) tab.Cell { return tab.Int(f.Calls()) })
	t.Add("ranks", "Ranks", tab.Count, func(f file) tab.Cell { return tab.Int(f.Ranks).If(f.Ranks > 0) })
	t.Add("partial", "", tab.Words, func(f file) tab.Cell { return tab.Flag(f.Partial).If(f.Ranks > 0) })
	t.Add("bytes_read", "Read", tab.Bytes, func(f file) tab.Cell { return bytes(f.BytesRead) })
	t.Add("reads", "Reads", tab.Count, func(f file) tab.Cell { return tab.Int(f.Reads) })
	t.Add("read_seconds", "", tab.Seconds, func(f file) tab.Cell { return tab.Float(f.ReadTime) })
	t.Add("bytes_written", "Written", tab.Bytes, func(f file) tab.Cell { return bytes(f.BytesWritten) })
	t.Add("writes", "Writes", tab.Count, func(f file) tab.Cell { return tab.Int(f.Writes) })
	t.Add("write_seconds", "", tab.Seconds, func(f file) tab.Cell { return tab.Float(f.WriteTime) })
	t.Add("other_calls", "Other calls", tab.Count, func(f file) tab.Cell { return tab.Int(f.OtherCalls) })
	t.Add("other_seconds", "Their time", tab.Seconds, func(f file) tab.Cell { return tab.Float(f.OtherTime) })
	return v.ofFiles(t.Table, true)
}

// FileSizes has the reads and writes of each function by size.
func (v *View) FileSizes() *tab.Table {
	return v.ofFiles(sizeTable("io_sizes", "Reads and writes by size", v.s.IO.Sizes), true)
}

// RegionIO sums the POSIX and stdio calls of each region that has some. People see it where the program named regions.
func (v *View) RegionIO() *tab.Table {
	var paths []string
	shown, sums := v.s.ShownRegions(), map[string]*profile.CallTotal{}
	for _, path := range shown {
		calls := v.s.IO.InRegion(path)
		for _, name := range profile.ByTime(calls) {
			profile.At(&sums, path).Merge(calls[name])
		}
		if len(calls) > 0 {
			paths = append(paths, path)
		}
	}
	t := regionTable("region_io", "By region", paths)
	t.WorstFirst, t.Caption = "seconds", "POSIX and stdio calls."
	t.Add("seconds", "Time", tab.Seconds, func(path string) tab.Cell { return tab.Float(sums[path].Time.Sum) })
	t.Add("count", "Calls", tab.Count, func(path string) tab.Cell { return tab.Int(sums[path].Count) })
	t.Add("bytes", "Data", tab.Bytes, func(path string) tab.Cell { return moved(sums[path].Bytes) })
	if len(shown) < 2 {
		t.ForPrograms()
	}
	return v.ofFiles(t.Table, true)
}
