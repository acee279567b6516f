package profile

import (
	"cmp"
	"maps"
	"slices"
)

// IO is one rank's POSIX and stdio calls on files, summed over its threads. MPI-IO is among the MPI calls.
type IO struct {
	Calls   []IOCall   `log:"iocall"`
	Sizes   []IOSize   `log:"size"`   // of the calls that read or write
	Regions []IORegion `log:"region"` // without nested regions; none if the rank has no regions
	Files   []IOFile   `log:"file"`   // the busiest
	Others  FileUse    `log:"others"` // all other files
	// Distinct is the number of files; a lower bound if there are Others, and 0 if not measured.
	Distinct int64 `log:"files"`
}

// IOCall is the total of one function, named as the application wrote it.
type IOCall struct {
	Name  string  `log:"name"`
	Count int64   `log:"count"`
	Bytes int64   `log:"bytes"`
	Time  Seconds `log:"time"`
}

// IOSize is the calls of one function that moved more than Limit/2 and at most Limit bytes.
type IOSize struct {
	IOCall
	Limit int64 `log:"limit"`
}

// IORegion is the calls of one function in one region.
type IORegion struct {
	IOCall
	Region int `log:"region"` // index into Rank.Regions
}

// IOFile is what one rank did with one file.
type IOFile struct {
	Path string `log:"path"`
	FileUse
	// Partial says that earlier calls on the file may be among those of the other files.
	Partial bool `log:"partial"`
}

// FileUse is the calls on some files. Those that neither read nor write open, close, seek or flush.
type FileUse struct {
	Reads        int64   `log:"reads"`
	BytesRead    int64   `log:"bytes_read"`
	ReadTime     Seconds `log:"read_time"`
	Writes       int64   `log:"writes"`
	BytesWritten int64   `log:"bytes_written"`
	WriteTime    Seconds `log:"write_time"`
	OtherCalls   int64   `log:"other_calls"`
	OtherTime    Seconds `log:"other_time"`
}

// Add sums other into u.
func (u *FileUse) Add(other FileUse) {
	u.Reads += other.Reads
	u.BytesRead = AddBytes(u.BytesRead, other.BytesRead)
	u.ReadTime += other.ReadTime
	u.Writes += other.Writes
	u.BytesWritten = AddBytes(u.BytesWritten, other.BytesWritten)
	u.WriteTime += other.WriteTime
	u.OtherCalls += other.OtherCalls
	u.OtherTime += other.OtherTime
}

// Calls counts them all.
func (u *FileUse) Calls() int64 { return u.Reads + u.Writes + u.OtherCalls }

// Time is that of all the calls.
func (u *FileUse) Time() Seconds { return u.ReadTime + u.WriteTime + u.OtherTime }

// Busyness ranks files where only some can be kept. A gigabyte weighs as much
// as a second, so that a large file stays even if a cache made it quick.
func (u *FileUse) Busyness() float64 {
	return float64(u.Time()) + (float64(u.BytesRead)+float64(u.BytesWritten))/1e9
}

// The bounds of an IOSummary.
const (
	MaxIOCalls = 256  // names of functions
	MaxIOFiles = 1000 // half of them are folded when there are more
)

// IOSummary is the file calls of many ranks.
type IOSummary struct {
	Calls map[string]*CallTotal
	Sizes map[SizeClass]*CallTotal
	// Time, Bytes, Count and Files are each rank's totals.
	Time, Bytes, Count, Files Stat

	Regions map[string]*IORegionTotal // by path, as in Summary.Regions
	ByFile  map[string]*FileTotal     // by path
	Others  FileUse                   // the files that are not in ByFile, or not on every rank that used them
}

// IORegionTotal is the file calls in one region and those nested in it.
type IORegionTotal struct {
	Calls map[string]*CallTotal
}

// FileTotal is one file over the ranks on which it was among the busiest.
type FileTotal struct {
	FileUse
	Ranks   int
	Partial bool
}

// Total sums the use of all files.
func (s *IOSummary) Total() FileUse {
	total := s.Others
	for _, path := range s.Busiest() {
		total.Add(s.ByFile[path].FileUse)
	}
	return total
}

// Busiest returns the keys of ByFile, the busiest file first.
func (s *IOSummary) Busiest() []string {
	return slices.SortedFunc(maps.Keys(s.ByFile), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.ByFile[b].Busyness(), s.ByFile[a].Busyness()), cmp.Compare(a, b))
	})
}

// InRegion returns the calls in the region with the given path, or nil.
func (s *IOSummary) InRegion(path string) map[string]*CallTotal {
	if region := s.Regions[path]; region != nil {
		return region.Calls
	}
	return nil
}

func (c IOCall) call() Call { return Call{Name: c.Name, Count: c.Count, Bytes: c.Bytes, Time: c.Time} }

func (s *IOSummary) add(r *Rank) {
	if r.IO == nil {
		return
	}
	var all Call
	for _, call := range r.IO.Calls {
		all.Add(call.call())
		At(&s.Calls, s.name(call.Name)).Add(r.Rank, call.call())
	}
	s.Time.Add(r.Rank, float64(all.Time))
	s.Count.Add(r.Rank, float64(all.Count))
	if all.Bytes != Unknown {
		s.Bytes.Add(r.Rank, float64(all.Bytes))
	}
	if r.IO.Distinct > 0 {
		s.Files.Add(r.Rank, float64(r.IO.Distinct))
	}
	for _, size := range r.IO.Sizes {
		s.size(SizeClass{size.Name, SizeLimit(size.Limit)}).Add(r.Rank, size.call())
	}
	s.addRegions(r)
	for _, file := range r.IO.Files {
		s.addFile(file.Path, &FileTotal{FileUse: file.FileUse, Ranks: 1, Partial: file.Partial})
	}
	s.Others.Add(r.IO.Others)
	s.foldFiles()
}

func (s *IOSummary) addRegions(r *Rank) {
	lists := make([][]Call, max(len(r.Regions), 1))
	if len(r.Regions) <= 1 {
		for _, call := range r.IO.Calls {
			lists[0] = append(lists[0], call.call())
		}
	} else {
		for _, row := range r.IO.Regions {
			if row.Region < 0 || row.Region >= len(r.Regions) {
				continue
			}
			for _, id := range append(r.Outer(row.Region), row.Region) {
				lists[id] = append(lists[id], row.call())
			}
		}
	}
	for id, list := range lists {
		for _, call := range SumCalls(list) {
			if region := s.region(r.Path(id)); region != nil {
				At(&region.Calls, s.name(call.Name)).Add(r.Rank, call)
			}
		}
	}
}

func (s *IOSummary) merge(other *IOSummary) {
	for name, total := range other.Calls {
		At(&s.Calls, s.name(name)).Merge(total)
	}
	for class, total := range other.Sizes {
		s.size(class).Merge(total)
	}
	s.Time.Merge(other.Time)
	s.Bytes.Merge(other.Bytes)
	s.Count.Merge(other.Count)
	s.Files.Merge(other.Files)
	for _, path := range slices.Sorted(maps.Keys(other.Regions)) {
		if region := s.region(path); region != nil {
			for name, total := range other.Regions[path].Calls {
				At(&region.Calls, s.name(name)).Merge(total)
			}
		}
	}
	for path, total := range other.ByFile {
		s.addFile(path, total)
	}
	s.Others.Add(other.Others)
	s.foldFiles()
}

func (s *IOSummary) name(call string) string {
	if len(s.Calls) >= MaxIOCalls && s.Calls[call] == nil {
		return OtherCalls
	}
	return call
}

func (s *IOSummary) size(class SizeClass) *CallTotal {
	if s.Calls[class.Call] == nil {
		class.Call = OtherCalls
	}
	return At(&s.Sizes, class)
}

// region returns nil where there is no room. The Summary has then warned of too many regions.
func (s *IOSummary) region(path string) *IORegionTotal {
	if len(s.Regions) >= MaxRegions && s.Regions[path] == nil && path != NoRegion {
		return nil
	}
	return At(&s.Regions, path)
}

func (s *IOSummary) addFile(path string, more *FileTotal) {
	total := At(&s.ByFile, path)
	total.Add(more.FileUse)
	total.Ranks += more.Ranks
	total.Partial = total.Partial || more.Partial
}

func (s *IOSummary) foldFiles() {
	if len(s.ByFile) <= MaxIOFiles {
		return
	}
	for _, path := range s.Busiest()[MaxIOFiles/2:] {
		s.Others.Add(s.ByFile[path].FileUse)
		delete(s.ByFile, path)
	}
}
