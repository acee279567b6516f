package profile

import (
	"errors"
	"slices"

	"goipm/record/mpicall"
)

// Bounds that no real run comes near, and that keep sums from overflowing.
const (
	longestRun  Seconds = 1e9
	mostThreads         = 1 << 16
	mostCalls           = 1 << 46
)

// Warn adds a warning that the rank does not have yet.
func (r *Rank) Warn(text string) {
	if text != "" && len(r.Warnings) < MaxWarnings && !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// within reports whether 0 <= t <= limit. It is false for NaN.
func within(t, limit Seconds) bool { return t >= 0 && t <= limit }

// slack allows for logs' rounding, and for clocks that are read one after another.
func slack(t Seconds) Seconds { return t*1e-3 + 1e-2 }

// Repair is the model's one check of validity. It takes out of the rank what
// cannot be true, and adds a warning for each kind. It returns an error if
// nothing of the rank can be trusted. Afterwards every index is in range and
// every time is finite, the modules' records aside.
func (r *Rank) Repair() error {
	r.Failed = append(r.Failed, warnedFailures(r.Warnings)...)
	r.DropFailed()
	switch {
	case r.Rank < 0 || r.Rank >= r.Job.Size:
		return errors.New("its number lies outside the job")
	case !within(r.Wall, longestRun):
		return errors.New("its wall time is missing or impossible")
	case !within(r.MPI, r.Wall+slack(r.Wall)):
		return errors.New("its MPI time is missing, negative or longer than its wall time")
	}
	r.MPI = min(r.MPI, r.Wall)
	for _, t := range []*Seconds{&r.Startup, &r.FileIO, &r.User, &r.System, &r.Queued} {
		if !within(*t, longestRun*mostThreads) {
			*t = 0
			r.Warn("the log has impossible CPU, file or start-up times; they were left out")
		}
	}
	r.PeakMemory, r.HostCPUs, r.Preemptions = max(r.PeakMemory, 0), max(r.HostCPUs, 0), max(r.Preemptions, 0)
	r.repairSites()
	r.repairCallers()
	r.repairRegions()
	r.repairEntries()
	r.repairIntervals()
	return nil
}

// Possible reports whether the rank can have made such calls.
func (r *Rank) Possible(call Call) bool {
	if call.Count < 0 || call.Count > mostCalls || !within(call.Time, longestRun*mostThreads) {
		return false
	}
	return call.Time <= (r.Wall+1)*mostThreads || mpicall.Lookup(call.Name).Kind == mpicall.Lifecycle
}

func (r *Rank) repairSites() {
	if len(r.Sites) == 0 {
		r.Sites = []Site{{Object: -1}}
	}
	for i := range r.Sites {
		if site := &r.Sites[i]; site.Object < -1 || site.Object >= len(r.Objects) {
			site.Object = -1
		}
	}
	for i := range r.Pending {
		p := &r.Pending[i]
		if p.Site < 0 || p.Site >= len(r.Sites) {
			p.Site = 0
		}
		if !within(p.For, longestRun) {
			p.For = 0
		}
		p.Peers = slices.DeleteFunc(p.Peers, func(peer int) bool { return peer < OutsidePeer || peer >= r.Job.Size })
	}
}

func (r *Rank) repairRegions() {
	if len(r.Regions) == 0 {
		r.Regions = []Region{{Name: NoRegion, Wall: Unknown, MPI: Unknown}}
	}
	margin := slack(r.Wall)
	for id := range r.Regions {
		region := &r.Regions[id]
		if id == 0 || region.Parent < 0 || region.Parent >= len(r.Regions) || slices.Contains(r.Outer(id), id) {
			region.Parent = 0
		}
		region.ID, region.Exits = id, min(max(region.Exits, 0), mostCalls)
		// NoRegion's times are differences, which rounding can make slightly negative.
		if within(region.Wall+margin, 2*r.Wall+1) && within(region.MPI+margin, region.Wall+2*margin) && region.Wall != Unknown {
			region.Wall, region.MPI = max(region.Wall, 0), max(region.MPI, 0)
		} else {
			if region.Wall != Unknown || region.MPI != Unknown {
				r.Warn("the log has impossible times for a region; they were left out")
			}
			region.Wall, region.MPI, region.User, region.System = Unknown, Unknown, Unknown, Unknown
		}
		for _, t := range []*Seconds{&region.User, &region.System} {
			if !within(*t, longestRun*mostThreads) {
				*t = Unknown
			}
		}
		region.Calls = slices.DeleteFunc(region.Calls, func(call Call) bool {
			impossible := !r.Possible(call)
			if impossible {
				r.Warn("the log has impossible counts or times of calls; they were left out")
			}
			return impossible
		})
		for i := range region.Calls {
			call := &region.Calls[i]
			call.Bytes, call.Sent, call.Received = max(call.Bytes, Unknown), max(call.Sent, Unknown), max(call.Received, Unknown)
			call.Untimed = min(max(call.Untimed, 0), call.Count)
		}
	}
}

func (r *Rank) repairEntries() {
	kept := 0
	for i := range r.Entries {
		if !r.repairEntry(&r.Entries[i]) {
			r.Warn("the log has table entries with impossible counts or times; they were left out")
			continue
		}
		if kept != i {
			r.Entries[kept] = r.Entries[i]
		}
		kept++
	}
	r.Entries = r.Entries[:kept]
}

// repairEntry reports whether the entry is worth keeping.
func (r *Rank) repairEntry(e *Entry) bool {
	const longest = longestRun * mostThreads
	if !r.Possible(Call{Name: e.Call, Count: e.Count, Time: e.Time}) {
		return false
	}
	e.Untimed = min(max(e.Untimed, 0), e.Count)
	if !within(e.Max, e.Time+slack(e.Time)) || !within(e.Min, e.Max) {
		e.Min, e.Max = 0, 0
	}
	if !within(e.Before, longest) || !within(e.BeforeMin, longest) || !within(e.BeforeMax, longest) || !within(Seconds(e.BeforeSquares), longest*longest) {
		e.Before, e.BeforeMin, e.BeforeMax, e.BeforeSquares = 0, 0, 0, 0
	}
	if e.Region < 0 || e.Region >= len(r.Regions) {
		e.Region = 0
		r.Warn("the log has table entries of a region that it does not list; they count as outside every region")
	}
	if e.Site < 0 || e.Site >= len(r.Sites) {
		e.Site = 0
	}
	if e.Path < NoCaller || e.Path >= max(len(r.Callers), 1) || e.Site == 0 {
		e.Path = 0
	}
	if e.Thread < 0 || e.Thread >= mostThreads {
		e.Thread = mostThreads - 1
	}
	if e.Peer < OutsidePeer || e.Peer >= r.Job.Size {
		e.Peer = ManyPeers
		r.Warn("the log has peers that are no rank of the job; their messages are left out of the traffic")
	}
	if e.Size < 0 || e.Bytes < 0 {
		if e.Flow.Moves() && (r.Job.ByIPM() || e.Bytes != Unknown) {
			r.Warn("the log has impossible message sizes; the bytes of those calls are not measured")
		}
		e.Size, e.Bytes = 0, Unknown
	}
	return true
}
