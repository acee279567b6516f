package xmllog

import (
	"bytes"
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"goipm/report/profile"
)

// task is what the reader holds of the <task> that it is in, beside the rank itself.
type task struct {
	*profile.Rank
	// Until the task has been read, regions and entries have the log's own numbers.
	regionsRead []profile.Region
	foldAt      int // entries; see makeRoom
	ipm         ipmTask
}

const noNumber = math.MinInt32

// rank reads a <task>. It returns nil for one that is cut off or cannot be trusted.
func (d *Reader) rank() *profile.Rank {
	d.damaged, d.unreadable, d.elements, d.taskAt = false, 0, 0, d.consumed
	r := &profile.Rank{
		Job: profile.Job{
			Format: d.format("goipm_format"), Version: cmp.Or(d.textOf("goipm_version"), d.textOf("ipm_version")),
			Cookie: d.textOf("cookie"), User: d.textOf("username"), Account: cmp.Or(d.textOf("allocationname"), d.textOf("groupname")),
			Size: d.intOf("mpi_size"), LogWriter: d.logWriter,
		},
		Rank: d.intOf("mpi_rank"), PID: d.intOf("pid"), Start: d.timeOf("stamp_init"), End: d.timeOf("stamp_final"),
		Wall: profile.Seconds(math.NaN()), Sites: append(expecting[profile.Site](d, d.previous.sites), profile.Site{Object: -1}),
	}
	if d.get("mpi_rank") == nil || d.unreadable > 0 {
		r.Rank = noNumber
	}
	if r.Job.Cookie == noCookie {
		r.Job.Cookie = ""
	}
	if r.Job.Size > MaxRanks {
		d.refuse("the job has %d ranks, more than the limit of %d", r.Job.Size, MaxRanks)
	}
	d.task = task{Rank: r, foldAt: foldFrom}
	for d.child(2) {
		d.taskChild(r)
	}
	cut := d.depth() > 1 || d.held
	if d.refusal != nil || cut && !d.held {
		return nil
	}
	var ranks []int
	if r.Rank >= 0 && r.Rank < r.Job.Size {
		ranks = []int{r.Rank}
	}
	if cut {
		d.warn("a rank's part of the log breaks off; it was left out", ranks...)
		return nil
	}
	if err := d.finish(r); err != nil {
		d.warn("a rank was left out: "+err.Error(), ranks...)
		return nil
	}
	d.previous.entries, d.previous.sites = len(r.Entries), len(r.Sites)
	return r
}

func (d *Reader) finish(r *profile.Rank) error {
	d.numberRegions(r)
	if d.refusal != nil {
		return d.refusal
	}
	if r.Job.ByIPM() {
		// Putting IPM's calls in our terms takes several copies of them.
		const copies = 4
		for i := range r.Regions {
			d.take(copies * len(r.Regions[i].Calls) * sizeOf[profile.Call]())
		}
		if d.take(copies * len(d.task.ipm.counts) * sizeOf[profile.Count]()); d.refusal != nil {
			return d.refusal
		}
		d.task.ipm.interpret(r)
	}
	if d.damaged {
		r.Warn("the log has malformed elements; they were left out")
	}
	if d.unreadable > 0 {
		r.Warn("the log has numbers that cannot be read; they were left out")
	}
	if err := r.Repair(); err != nil {
		return err
	}
	if r.Job.ByIPM() {
		d.task.ipm.total(r)
	}
	return nil
}

func (d *Reader) taskChild(r *profile.Rank) {
	job := &r.Job
	switch string(d.name) {
	case "job":
		job.Hosts, job.Start, job.End = min(max(d.intOf("nhosts"), 0), job.Size), d.timeOf("start"), d.timeOf("final")
		if job.ID = d.string(d.content()); job.ID == "unknown" {
			job.ID = ""
		}
	case "host":
		job.Machine, job.System = d.textOf("mach_name"), d.textOf("mach_info")
		r.Host = d.string(d.content())
	case "perf":
		r.Wall, r.MPI = d.requiredSeconds("wtime"), d.requiredSeconds("mtime")
		r.User, r.System = d.secondsOf("utime"), d.secondsOf("stime")
		if job.ByIPM() {
			d.ipmPerf(r)
		}
	case "modules":
		for job.ByIPM() && d.child(3) {
			d.ipmModule()
		}
	case "cmdline":
		job.Executable = d.textOf("realpath")
		job.Command = d.string(d.content())
	case "env", "exec", "exec_bin":
		d.content() // IPM escapes nothing in these
	case "process":
		d.process(r)
	case "regions":
		d.regions(0)
	case "subregion":
		d.region(0)
	case intervalsElement:
		r.Intervals = d.intervals(true)
	case "hash":
		d.table(r)
	case "object":
		if d.fits(d.intOf("id") == len(r.Objects)) {
			push(d, &r.Objects, profile.Object{
				Path: d.textOf("path"), BuildID: d.textOf("build_id"), Size: d.int64Of("size"), Modified: d.int64Of("modified"),
				ModifiedNanos: d.int64Of("modified_nanos"),
			})
		}
	case "site":
		if d.fits(d.intOf("id") == len(r.Sites)) {
			push(d, &r.Sites, profile.Site{Object: d.intOf("object"), Address: d.uint(d.get("address")), Source: d.source()})
		}
	case "callers":
		d.callers(r)
	case "pending":
		pending := profile.Pending{Thread: d.intOf("tid"), Call: d.textOf("call"), Site: d.intOf("callsite"), For: d.secondsOf("time")}
		for peer := range bytes.FieldsSeq(d.get("peers")) {
			push(d, &pending.Peers, int(d.int(peer)))
		}
		push(d, &r.Pending, pending)
	case "warning":
		r.Warn(d.string(d.content()))
	default:
		if !job.ByIPM() {
			d.record(rankLayout(), reflect.ValueOf(r).Elem())
		}
	}
}

func (d *Reader) process(r *profile.Rank) {
	r.Job.MPILibrary, r.Job.NoMPI, r.Job.Nested = d.textOf("mpi_library"), d.flagOf("no_mpi"), d.flagOf("nested_regions")
	r.Startup, r.FileIO, r.PeakMemory = d.secondsOf("startup"), d.secondsOf("file_io"), d.int64Of("peak_memory")
	r.CPUs, r.HostCPUs, r.Preemptions = d.textOf("cpus"), d.intOf("host_cpus"), d.int64Of("preemptions")
	r.MPIOff, r.Queued = d.flagOf("mpi_off"), d.secondsOf("queued")
	r.Unseen, r.GPU, r.Unfinished, r.Journal = d.textOf("unseen"), d.textOf("gpu"), d.flagOf("unfinished"), d.textOf("journal")
}

func (d *Reader) regions(parent int) {
	for depth := d.depth(); d.child(depth); {
		if string(d.name) == "region" {
			d.region(parent)
		}
	}
}

func (d *Reader) region(parent int) {
	t := &d.task
	at := len(t.regionsRead)
	if at == MaxRegions {
		d.refuse("a rank has more than the limit of %d regions", MaxRegions)
	}
	region := profile.Region{
		ID: at, Parent: parent, Name: cmp.Or(d.textOf("name"), d.textOf("label")), Exits: d.int64Of("nexits"),
		Wall: d.requiredSeconds("wtime"), MPI: d.requiredSeconds("mtime"), User: d.secondsOf("utime"), System: d.secondsOf("stime"),
		EstimatedCPU: d.flagOf("estimated_cpu"),
	}
	if len(region.Name) > MaxRegionName {
		d.refuse("a region's name is longer than the limit of %d bytes", MaxRegionName)
	}
	// IPM 0.98 numbers its regions by their order.
	for _, name := range []string{"id", "index"} {
		if d.get(name) != nil {
			region.ID = d.intOf(name)
		}
	}
	if d.get("parent") != nil {
		region.Parent = d.intOf("parent")
	}
	own := "func"
	if d.flagOf("inclusive") || string(d.name) == "subregion" {
		own = "call"
	}
	push(d, &t.regionsRead, region)
	for depth := d.depth(); d.child(depth); {
		switch string(d.name) {
		case own:
			if call, ok := d.call(); ok {
				push(d, &region.Calls, call)
			}
		case "regions":
			t.Job.Nested = true
			d.regions(region.ID)
		case "hpm":
			if t.Job.ByIPM() {
				d.ipmCounters(region.ID)
			}
		}
	}
	t.regionsRead[at] = region
}

func (d *Reader) call() (profile.Call, bool) {
	unreadable := d.unreadable
	call := profile.Call{
		Name: d.textOf("name"), Count: d.int64Of("count"), Bytes: profile.Unknown, Sent: d.int64Of("sent"), Received: d.int64Of("received"),
		Untimed: d.int64Of("untimed"),
	}
	d.fits(call.Name != "" && len(d.get("count")) > 0)
	ok := d.unreadable == unreadable
	if text := d.get("bytes"); len(text) > 0 {
		if n := d.int(text); d.unreadable == unreadable {
			call.Bytes = n
		}
	}
	call.Time = profile.Seconds(parseFloat(d.content()))
	return call, ok
}

func (d *Reader) table(r *profile.Rank) {
	for d.child(3) {
		part := string(d.name) == "part"
		if !part && string(d.name) != "hent" {
			continue
		}
		if r.Entries == nil {
			r.Entries = expecting[profile.Entry](d, d.previous.entries)
		}
		d.makeRoom(r)
		unreadable := d.unreadable
		push(d, &r.Entries, profile.Entry{Part: part})
		if d.entry(&r.Entries[len(r.Entries)-1]); d.unreadable > unreadable {
			r.Entries = r.Entries[:len(r.Entries)-1]
		}
	}
}

// ipmNullRank ends the key of an entry whose peer is MPI_PROC_NULL. IPM gives such an entry the orank 0.
const ipmNullRank = "3FFFFFFF"

// entry is where a large log's time goes, so it makes one pass over the attributes.
func (d *Reader) entry(e *profile.Entry) {
	var key, size, total, index, peer, count []byte
	for i := range d.attributes {
		switch value := d.attributes[i].value; string(d.attributes[i].name) {
		case "key":
			key = value
		case "call":
			e.Call = d.string(value)
		case "bytes":
			e.Size = d.int(value)
		case "orank":
			e.Peer = int(d.int(value))
		case "region":
			e.Region = int(d.int(value))
		case "callsite":
			e.Site = int(d.int(value))
		case "path":
			e.Path = int(d.int(value))
		case "count":
			count = value
		case "untimed":
			e.Untimed = d.int(value)
		case "tid":
			e.Thread = int(d.int(value))
		case "op":
			e.Op = d.string(value)
		case "dtype":
			e.Datatype = d.string(value)
		case "flow":
			e.Flow = flowNamed(value)
		case "size":
			size = value
		case "total":
			total = value
		case "index":
			index = value
		case "peer":
			peer = value
		case "before":
			e.Before, e.BeforeMin, e.BeforeMax, value = times(value)
			e.BeforeSquares, _ = word(value)
		}
	}
	d.fits(e.Call != "" && len(count) > 0)
	e.Count = d.int(count)
	if size != nil {
		e.Size = d.int(size)
	}
	e.Bytes = product(e.Size, e.Count)
	if total != nil {
		e.Bytes = d.int(total)
	}
	if index != nil {
		e.Region = int(d.int(index))
	}
	if peer != nil {
		e.Peer = int(d.int(peer))
	} else if e.Peer == 0 && bytes.HasSuffix(key, []byte(ipmNullRank)) {
		e.Peer = profile.NoPeer
	}
	e.Time, e.Min, e.Max, _ = times(d.content())
}

func product(size, count int64) int64 {
	if size < 0 || count < 0 || count > 0 && size > math.MaxInt64/count {
		return profile.Unknown
	}
	return size * count
}

func times(text []byte) (total, shortest, longest profile.Seconds, rest []byte) {
	a, rest := word(text)
	b, rest := word(rest)
	c, rest := word(rest)
	return profile.Seconds(a), profile.Seconds(b), profile.Seconds(c), rest
}

// flowNamed reads a flow of a later release as none.
func flowNamed(name []byte) profile.Flow {
	for flow, known := range &flowNames {
		if known == string(name) {
			return profile.Flow(flow)
		}
	}
	return profile.NoFlow
}

// numberRegions puts NoRegion first and the others in the order of their
// numbers, and makes entries and counters refer to them by index.
func (d *Reader) numberRegions(r *profile.Rank) {
	read := d.task.regionsRead
	first := slices.IndexFunc(read, func(region profile.Region) bool {
		return region.Name == profile.NoRegion && (region.ID == 0 || r.Job.ByIPM())
	})
	r.Regions = make([]profile.Region, 1, len(read)+1)
	if first >= 0 {
		r.Regions[0] = read[first]
		read = slices.Delete(read, first, first+1)
	} else {
		r.Regions[0] = profile.Region{ID: noNumber, Name: profile.NoRegion, Wall: profile.Unknown, MPI: profile.Unknown}
	}
	slices.SortStableFunc(read, func(a, b profile.Region) int { return cmp.Compare(a.ID, b.ID) })
	r.Regions = append(r.Regions, read...)

	indices := map[int]int{0: 0}
	same := true
	for i := range r.Regions {
		region := &r.Regions[i]
		same = same && region.ID == i
		indices[region.ID], region.ID = i, i
		region.Name = strings.ReplaceAll(region.Name, profile.RegionSeparator, " ")
	}
	if !same {
		// Repair deals with the -1 of a number that no region has.
		index := func(id int) int {
			if i, ok := indices[id]; ok {
				return i
			}
			return -1
		}
		for i := range r.Regions {
			if region := &r.Regions[i]; region.Parent != 0 {
				region.Parent = index(region.Parent)
			}
		}
		for i := range r.Entries {
			r.Entries[i].Region = index(r.Entries[i].Region)
		}
		for i := range d.task.ipm.counts {
			d.task.ipm.counts[i].Region = index(d.task.ipm.counts[i].Region)
		}
	}
	for i := range r.Regions {
		for id, depth := r.Regions[i].Parent, 1; id > 0 && id < len(r.Regions); id, depth = r.Regions[id].Parent, depth+1 {
			if depth >= MaxDepth {
				d.refuse("regions are nested deeper than the limit of %d", MaxDepth)
				return
			}
		}
	}
}
