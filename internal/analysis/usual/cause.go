package usual

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"goipm/internal/number"
)

// Kind is a kind of cause. Its value is its name in CSV and JSON.
type Kind string

// The kinds of cause.
const (
	Startup    Kind = "startup"
	MoreIO     Kind = "more_io"
	FileSystem Kind = "file_system"
	MoreWork   Kind = "more_work"
	SharedCPUs Kind = "shared_cpus"
	Host       Kind = "host"
	Ranks      Kind = "some_ranks"
	Binary     Kind = "binary"
	AllRanks   Kind = "all_ranks"
	Network    Kind = "network"
	Waiting    Kind = "waiting"
	InMPI      Kind = "mpi"
	Several    Kind = "several"
)

// Cause is the likely reason why a run was slower.
type Cause struct {
	Kind     Kind
	Title    string // a few words in lower case
	Evidence string // whole sentences
	Host     string // where the cause lay, if on one host
}

// An inquiry looks for what explains at least half of a run's extra time.
type inquiry struct {
	run   *Run
	usual []*Run
	extra float64
}

func (q inquiry) figure(of func(*Run) float32) Figure { return figure(q.run, q.usual, "", of) }

func (q inquiry) explains(f Figure) bool { return f.grew() >= q.extra/2 }

// times writes a time beside the usual one.
func times(f Figure) string {
	return fmt.Sprintf("%s, where %s is usual", number.Seconds(f.Now.Number), number.Seconds(f.Usual.Number))
}

// growth is the logarithm of the ratio to the usual figure.
func growth(f Figure) float64 {
	if !f.Known() || f.Now.Number <= 0 {
		return 0
	}
	return math.Log(f.Now.Number / f.Usual.Number)
}

func causeOf(run *Run, usual []*Run) Cause {
	q := inquiry{run, usual, run.Time() - usualTime(usual)}
	// A cause that would also give the signs of another goes before it.
	for _, find := range []func() Cause{q.startup, q.files, q.moreWork, q.sharedCPUs, q.computing, q.inMPI} {
		if cause := find(); cause.Kind != "" {
			return cause
		}
	}
	return Cause{Kind: Several, Title: "no single cause", Evidence: "Nothing explains half of the difference."}
}

func (q inquiry) startup() Cause {
	startup := q.figure(func(r *Run) float32 { return r.Startup })
	if !q.explains(startup) {
		return Cause{}
	}
	return Cause{Kind: Startup, Title: "a slow start-up", Evidence: "From the program's load to the end of MPI_Init took " + times(startup) + "."}
}

// more describes a count that passes every usual run's, and grew at least half as much as the time did; "" if it did not.
func (q inquiry) more(c count, time Figure) string {
	f := q.figure(c.of)
	if !f.Known() || growth(f) < growth(time)/2 || slices.ContainsFunc(q.usual, func(r *Run) bool { return c.of(r) >= c.of(q.run) }) {
		return ""
	}
	return fmt.Sprintf("%s %s, where %s are usual", number.Whole(f.Now.Number), c.noun, number.Whole(f.Usual.Number))
}

func (q inquiry) files() Cause {
	files := q.figure(func(r *Run) float32 { return r.MostFileIO })
	if !files.Usual.Known && files.Now.Number >= q.extra/2 {
		return Cause{Kind: MoreIO, Title: "file I/O", Evidence: "A rank spent " + number.Seconds(files.Now.Number) + " in file calls, and the usual runs recorded none."}
	}
	if !q.explains(files) {
		return Cause{}
	}
	evidence := "A rank's file calls took " + times(files)
	for _, c := range counts()[firstFileCount:] {
		if more := q.more(c, files); more != "" {
			return Cause{Kind: MoreIO, Title: "the program did more file I/O", Evidence: evidence + ". There were " + more + "."}
		}
	}
	return Cause{Kind: FileSystem, Title: "a slow file system", Evidence: evidence + ", and their number and bytes do not account for that."}
}

func (q inquiry) moreWork() Cause {
	wall, c := q.figure(func(r *Run) float32 { return r.Wall }), counts()
	iterations, calls, bytes := q.more(c[0], wall), q.more(c[1], wall), q.more(c[2], wall)
	if calls == "" && bytes == "" { // iterations alone may have been miscounted
		return Cause{}
	}
	evidence := "There were " + cmp.Or(iterations, calls, bytes) + "."
	if what := q.otherCode(); what != "" {
		evidence += " It also ran " + what + "."
	}
	return Cause{Kind: MoreWork, Title: "the program did more work", Evidence: evidence}
}

func (q inquiry) sharedCPUs() Cause {
	// Where no rank was ever kept from its CPU, the log has no figure.
	queued := q.figure(func(r *Run) float32 { return max(r.MostQueued, 0) })
	if !q.explains(queued) {
		return Cause{}
	}
	return Cause{Kind: SharedCPUs, Title: "shared CPUs", Host: q.run.QueuedHost,
		Evidence: fmt.Sprintf("Rank %d, on %s, was ready to run but had no CPU for %s.", q.run.QueuedRank, q.run.QueuedHost, times(queued))}
}

func (q inquiry) computing() Cause {
	busiest := q.figure(func(r *Run) float32 { return r.Busiest })
	if !q.explains(busiest) {
		return Cause{}
	}
	neighbours, elsewhere := q.figure(func(r *Run) float32 { return r.Neighbours }), q.figure(func(r *Run) float32 { return r.Elsewhere })
	rest, who := elsewhere, "on other hosts"
	if !rest.Known() {
		rest, who = neighbours, "of the rest"
	}
	rank, host := q.run.BusiestRank, q.run.BusiestHost
	evidence := fmt.Sprintf("The busiest rank, %d on %s, was outside MPI for %s.", rank, host, times(busiest))
	if more := q.more(counts()[firstFileCount], busiest); more != "" { // to format output is to compute
		evidence += " There were also " + more + "."
	}
	others := fmt.Sprintf(" The average rank %s took %s.", who, times(rest))
	beside := neighbours
	if !slices.ContainsFunc(q.usual, func(r *Run) bool { return r.BusiestRank == rank }) {
		beside.Usual = busiest.Usual // the rank that is usually the busiest may be among them
	}
	switch {
	// With one rank on a host, nothing tells the host from the rank.
	case elsewhere.Known() && neighbours.Known() && growth(beside) >= growth(busiest)/2 && growth(elsewhere) < max(growth(busiest), growth(neighbours))/4:
		return Cause{Kind: Host, Title: "host " + host + " computed longer", Host: host, Evidence: evidence + " The host's other ranks took longer too." + others}
	case q.otherCode() != "":
		return q.binary(evidence)
	case rest.Known() && growth(rest) < growth(busiest)/2:
		return Cause{Kind: Ranks, Title: fmt.Sprintf("some ranks computed longer, most of all rank %d on %s", rank, host), Host: host, Evidence: evidence + others}
	}
	return Cause{Kind: AllRanks, Title: "all ranks computed longer",
		Evidence: evidence + " The MPI calls and their bytes do not account for that, so the hosts were slower, or the input makes each step dearer."}
}

func (q inquiry) inMPI() Cause {
	// The time that even the busiest rank spent in MPI is none that imbalance explains.
	mpi := q.figure(func(r *Run) float32 { return max(r.Wall-r.Busiest, 0) })
	if !q.explains(mpi) {
		return Cause{}
	}
	evidence := "Even the busiest rank was in MPI for " + times(mpi) + "."
	switch transfer := q.figure(func(r *Run) float32 { return r.Transfer }); {
	case q.otherCode() != "":
		return q.binary(evidence)
	case !transfer.Known():
		return Cause{Kind: InMPI, Title: "every rank spent longer in MPI", Evidence: evidence + " The logs cannot tell a slow network from ranks that held each other up."}
	case transfer.grew() < mpi.grew()/2:
		return Cause{Kind: Waiting, Title: "ranks waited longer for each other",
			Evidence: evidence + " That is estimated to be waiting: delays moved from rank to rank, or some messages were held up."}
	case q.run.Hosts == 1:
		return Cause{Kind: Network, Title: "slow transfers within the host", Evidence: evidence + " Most of the increase is estimated to be transfer."}
	}
	return Cause{Kind: Network, Title: "a slow network", Evidence: evidence + " Most of the increase is estimated to be transfer, which the counts of calls and bytes do not account for."}
}

func (q inquiry) binary(evidence string) Cause {
	return Cause{Kind: Binary, Title: q.otherCode(), Evidence: evidence + " None of the usual runs had this one."}
}

// otherCode names what the run has and no usual run had; "" if there is nothing.
func (q inquiry) otherCode() string {
	isNew := func(of func(*Run) uint32) bool {
		return of(q.run) != 0 && !slices.ContainsFunc(q.usual, func(r *Run) bool { return of(r) == 0 || of(r) == of(q.run) })
	}
	switch {
	// A path tells only where builds are not known, and where it is not new in every run, as in a job's own folder.
	case isNew(func(r *Run) uint32 { return r.Build }),
		q.run.Build == 0 && isNew(func(r *Run) uint32 { return r.Path }) && q.usual[0].Path == q.usual[1].Path:
		return "a different binary"
	case isNew(func(r *Run) uint32 { return r.Library }):
		return "a different MPI library"
	}
	return ""
}
