// Package order finds a placement of ranks on hosts that sends less data between the hosts, and judges
// whether it is worth using. It needs the traffic matrix, so it never runs in the job.
package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"goipm/internal/analysis/partition"
	"goipm/internal/number"
	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/waits"
)

const (
	// LeastShare is the least saving that is suggested, of the data between hosts and in collectives.
	LeastShare = 0.10
	// LeastTime is the least share of the ranks' time that the saved data must stand for.
	LeastTime = 0.02
	// mostUnplaced is the share of the messages, or of their data, that may lack a peer.
	mostUnplaced = 0.10
)

// Plan is a job's placement and a better one.
type Plan struct {
	// Absent says why the log allows no plan; the rest is then empty.
	Absent string
	Hosts  []string // in the order of their first ranks
	// Present and Best have each rank's index in Hosts. Each host has as many ranks in both.
	Present, Best []int32

	// These are bytes.
	PointToPoint  float64 // in the traffic matrix
	Collectives   float64 // what the ranks gave to them; its way is not known
	Before, After float64 // between hosts

	// Time is the share of the ranks' time in point-to-point and one-sided calls.
	Time float64
	// WithWaiting says that Time includes waiting for partners, which no placement shortens.
	WithWaiting bool

	Against string   // why Best is not suggested; "" if it is
	Notes   []string // what to know before trusting the figures
}

// Find searches thoroughly for the best placement.
func Find(s *profile.Summary, traffic *profile.Traffic, split waits.Split) *Plan {
	p := measure(s, traffic, split)
	if p.Absent == "" {
		p.search(s, traffic, partition.Thorough)
	}
	return p
}

// Suggest returns a plan that is worth using, or nil. It is for reports, so it searches briefly, and only where that could pay.
// Find's plan cuts at least as much.
func Suggest(s *profile.Summary, traffic *profile.Traffic, split waits.Split) *Plan {
	const mostLinks = 1 << 21
	if traffic == nil || s.Part != nil || s.Hosts() < 2 || len(traffic.Links()) > mostLinks {
		return nil
	}
	p := measure(s, traffic, split)
	if p.Absent != "" || p.objection() != "" { // with After still 0
		return nil
	}
	if p.search(s, traffic, partition.Quick); p.Against != "" {
		return nil
	}
	return p
}

// Saved is the share of the data between hosts that Best keeps within them.
func (p *Plan) Saved() float64 { return profile.Share(p.Before-p.After, p.Before) }

// Advice is the suggestion as reports make it.
func (p *Plan) Advice() string {
	return fmt.Sprintf("Another order of ranks would cut the point-to-point data between hosts by %s, from %s to %s; goipm order writes it for the launcher.",
		number.WholePercent(p.Saved()), number.Bytes(p.Before), number.Bytes(p.After))
}

func (p *Plan) search(s *profile.Summary, traffic *profile.Traffic, effort partition.Effort) {
	p.Best, p.After = p.Present, p.Before
	if p.Before > 0 {
		graph := partition.NewGraph(len(p.Present), func(yield func(partition.Edge) bool) {
			for _, link := range traffic.Links() {
				if !yield(partition.Edge{A: link.From, B: link.To, Weight: float64(link.Bytes)}) {
					return
				}
			}
		})
		p.Best = inRankOrder(partition.Improve(graph, p.Present, effort), len(p.Hosts))
		p.After = between(traffic, p.Best)
	}
	if p.Against = p.objection(); p.Against == "" {
		p.Against = p.crowding(s)
	}
}

// crowding says how Best might ask too much of a host, by bringing large ranks together; "" if it does not.
func (p *Plan) crowding(s *profile.Summary) string {
	const memoryGrowth, leastGrowth = 1.1, 1 << 30
	fullest := func(host []int32, figure func(*profile.Row) float64) float64 {
		sums := make([]float64, len(p.Hosts))
		for rank, h := range host {
			sums[h] += figure(&s.Rows[rank])
		}
		return slices.Max(sums)
	}
	peak := func(row *profile.Row) float64 { return float64(row.PeakMemory) }
	if before, after := fullest(p.Present, peak), fullest(p.Best, peak); after > max(memoryGrowth*before, before+leastGrowth) {
		return fmt.Sprintf("the best one found needs %s of memory on its fullest host, not %s", number.Bytes(after), number.Bytes(before))
	}
	threads := func(row *profile.Row) float64 { return float64(max(row.Team.Threads, 1)) }
	if before, after := fullest(p.Present, threads), fullest(p.Best, threads); after > before {
		return fmt.Sprintf("the best one found has %s threads on its fullest host, not %s", number.Whole(after), number.Whole(before))
	}
	return ""
}

func (p *Plan) objection() string {
	saved := p.Before - p.After
	switch {
	case len(p.Hosts) == 1:
		return "the job ran on one host"
	case p.PointToPoint == 0 && p.Collectives > 0:
		return "the job moves data only in collectives, whose way between hosts is not known"
	case p.Before == 0:
		return "no point-to-point data pass between hosts"
	case len(p.Hosts) == len(p.Present):
		return "each host has one rank"
	case saved <= 0:
		return "no better one was found"
	case p.Saved() < LeastShare:
		return fmt.Sprintf("the best one found saves only %s of the data between hosts", number.Percent(p.Saved()))
	case saved < LeastShare*(p.Before+p.Collectives):
		return fmt.Sprintf("the best one found saves %s, which is little beside the %s in collectives", number.Bytes(saved), number.Bytes(p.Collectives))
	case p.Saved()*p.Time < LeastTime:
		return fmt.Sprintf("a better one saves %s of the data between hosts, but point-to-point transfers take only %s of the time",
			number.Percent(p.Saved()), number.Percent(p.Time))
	}
	return ""
}

// inRankOrder renumbers hosts of equal size by their first ranks. Rank 0 then stays on the first host
// if the sizes allow, and hosts that follow each other get ranks that are near each other.
func inRankOrder(host []int32, hosts int) []int32 {
	sizes, free := make([]int, hosts), map[int][]int32{}
	for _, h := range host {
		sizes[h]++
	}
	for h, size := range sizes {
		free[size] = append(free[size], int32(h))
	}
	renamed, sorted := slices.Repeat([]int32{-1}, hosts), make([]int32, len(host))
	for rank, h := range host {
		if size := sizes[h]; renamed[h] < 0 {
			renamed[h], free[size] = free[size][0], free[size][1:]
		}
		sorted[rank] = renamed[h]
	}
	return sorted
}

func between(traffic *profile.Traffic, host []int32) (bytes float64) {
	for _, link := range traffic.Links() {
		if max(link.From, link.To) < len(host) && host[link.From] != host[link.To] {
			bytes += float64(max(link.Bytes, 0))
		}
	}
	return bytes
}

// measure fills in all that needs no search.
func measure(s *profile.Summary, traffic *profile.Traffic, split waits.Split) *Plan {
	p := &Plan{}
	if reason := p.place(s); reason != "" {
		return &Plan{Absent: reason}
	}
	if len(p.Hosts) == 1 {
		return p
	}
	var messages float64
	for _, link := range traffic.Links() {
		p.PointToPoint, messages = p.PointToPoint+float64(max(link.Bytes, 0)), messages+float64(link.Messages)
	}
	if reason := p.gaps(s, messages, float64(traffic.Unplaced)); reason != "" {
		return &Plan{Absent: reason}
	}
	p.Before = between(traffic, p.Present)
	p.weigh(s, split)
	if s.Job.ByIPM() {
		p.Notes = append(p.Notes, "IPM rounds message sizes down, so the amounts of data are lower bounds")
	}
	if p.Before > 0 && p.Collectives > LeastShare*p.Before {
		p.Notes = append(p.Notes, "collectives are not in the traffic matrix; those among ranks that now share a host may get slower in a new order")
	}
	return p
}

// place notes the ranks' hosts, or says why it cannot.
func (p *Plan) place(s *profile.Summary) string {
	if s.Job.NoMPI {
		return "the program does not use MPI"
	}
	if missing := s.Missing(); len(missing) > 0 {
		return "the log lacks " + missing.Phrase() + "; an order needs all ranks"
	}
	index := map[string]int32{}
	for i := range s.Rows {
		row := &s.Rows[i]
		if row.Host == "" || row.Rank != i {
			return fmt.Sprintf("the log does not name the host of rank %d", i)
		}
		if _, known := index[row.Host]; !known {
			index[row.Host], p.Hosts = int32(len(p.Hosts)), append(p.Hosts, row.Host)
		}
		p.Present = append(p.Present, index[row.Host])
	}
	return ""
}

// gaps says why the matrix is too incomplete to go by, and notes what little it lacks otherwise.
func (p *Plan) gaps(s *profile.Summary, messages, unplaced float64) string {
	if reason := s.Failure(profile.ModuleMPI); reason != "" || s.MPIOff() {
		return cmp.Or(reason, "the mpi module was off")
	}
	if terse := s.Ranks((*profile.Row).LacksEntries); len(terse) > 0 {
		return "the log has no peers for " + terse.Phrase() + "; profile a run with IPM_LOG=full"
	}
	if start := cmp.Or(s.Calls["MPI_Start"], s.Calls["MPI_Startall"]); s.Job.ByIPM() && start != nil {
		return "IPM does not record the peers of persistent requests; profile a run with goipm"
	}
	sent := s.Stat(func(row *profile.Row) float64 { return float64(max(row.Sent, 0)) }).Sum
	lost := profile.Share(unplaced, messages+unplaced)
	if unplaced > 0 { // a few messages may hold most of the data
		lost = max(lost, profile.Share(sent-p.PointToPoint, sent))
	}
	if lost > mostUnplaced {
		return fmt.Sprintf("the log names no rank as the peer of %s of the traffic; if it was folded to fit, profile a run with a higher IPM_LOG_LIMIT", number.Percent(lost))
	}
	if unplaced > 0 {
		p.Notes = append(p.Notes, "left out, because the log names no rank of this job as their peer: "+number.Plural(int64(unplaced), "message"))
	}
	return ""
}

// weigh sums the collectives' data, and the time of the calls that a placement could speed up.
func (p *Plan) weigh(s *profile.Summary, split waits.Split) {
	pointToPoint := func(call string) bool {
		kind := mpicall.Lookup(call).Kind
		return kind >= mpicall.Send && kind <= mpicall.Complete || kind == mpicall.OneSided || kind == mpicall.WindowSync
	}
	var seconds float64
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		if total := s.Calls[name]; pointToPoint(name) {
			seconds += total.Time.Sum
		} else if mpicall.Lookup(name).Kind.Collective() {
			p.Collectives += float64(max(total.Bytes, 0))
		}
	}
	// Only what is surely waiting is taken off: an estimate may take a slow transfer for a late partner.
	if p.WithWaiting = !split.Ideal.Known; !p.WithWaiting {
		for _, key := range split.ByTime() {
			if pointToPoint(key.Call) {
				seconds -= float64(split.Sites[key].LeastWait)
			}
		}
	}
	p.Time = min(profile.Share(max(seconds, 0), s.Stat(func(row *profile.Row) float64 { return float64(row.Wall) }).Sum), 1)
}
