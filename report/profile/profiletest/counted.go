package profiletest

import "goipm/report/profile"

// Counted returns the one rank of a job of 10 seconds at 2 GHz, on a processor
// whose best CPI is 0.25, which uses 1,500 joules. Its region "stream" computes for 4 seconds at a CPI of 2
// and its region "dense" for 5 at a CPI of 0.5. For the last second it spins in MPI.
//
// Its samples are main calling stream, 4 s, and main calling dense, 5 s,
// of which 1 s is in a stack that was cut.
func Counted() *profile.Rank {
	r := Rank(0, 1, 10)
	stream, dense := Region(r, 0, "stream", 4), Region(r, 0, "dense", 5)
	Record(r, profile.Entry{Call: "MPI_Barrier", Site: Site(r, "main", 30), Peer: profile.NoPeer, Count: 2, Time: 1})
	r.Counters = &profile.Counters{Threads: 1, Counted: 10, Width: 4, Joules: 1500}
	for _, e := range []struct {
		name                    string
		spinning, stream, dense int64
	}{
		{"task-clock", 1e9, 4e9, 5e9}, {"cycles", 2e9, 8e9, 10e9}, {"instructions", 6e9, 4e9, 20e9},
		{"branches", 1e9, 1e8, 1e8}, {"branch-misses", 0, 1e6, 3e6}, {"flops", 0, 2e9, 40e9},
	} {
		r.Counters.Counts = append(r.Counters.Counts,
			profile.Count{Event: e.name, Total: e.spinning, Split: true},
			profile.Count{Event: e.name, Region: stream, Total: e.stream, Useful: e.stream, Split: true},
			profile.Count{Event: e.name, Region: dense, Total: e.dense, Useful: e.dense, Split: true})
	}
	startUp := Site(r, "__libc_start_call_main", 90)
	r.Samples = &profile.Samples{Rate: 100, Event: "cycles", Lost: 3, Stacks: []profile.Stack{
		{Sites: []int{Site(r, "stream", 5), Site(r, "main", 20), startUp}, Cut: true, Region: stream, Count: 400, Time: 4},
		{Sites: []int{Site(r, "dense", 11), Site(r, "dense", 12), Site(r, "main", 21)}, Region: dense, Count: 400, Time: 4},
		{Sites: []int{Site(r, "dense", 11)}, Cut: true, Region: dense, Count: 100, Time: 1},
		{Cut: true, Call: "MPI_Barrier", Count: 100, Time: 1},
	}}
	return r
}
