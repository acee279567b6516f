package profile

// IO is one rank's POSIX and stdio calls on files. MPI-IO is among the MPI calls.
type IO struct {
	Calls []IOCall `log:"iocall"`
}

// IOCall is the total of one function, named as the application wrote it.
type IOCall struct {
	Name  string  `log:"name"`
	Count int64   `log:"count"`
	Bytes int64   `log:"bytes"`
	Time  Seconds `log:"time"`
}

// IOSummary is the file calls of many ranks.
type IOSummary struct {
	Calls map[string]*CallTotal
	Sizes map[SizeClass]*CallTotal
	// Time, Bytes, Count and Files are each rank's totals.
	Time, Bytes, Count, Files Stat
}

func (s *IOSummary) add(r *Rank) {}

func (s *IOSummary) merge(other *IOSummary) {}
