package xmllog

import (
	"slices"
	"strings"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// This file gives meaning to the logs that IPM wrote. They name no flows, mix
// other calls with MPI's, and hold some figures that are not to be trusted.

// ipmTask is what a task of IPM holds that the model has in another form.
type ipmTask struct {
	threads      int
	openMP       bool
	openMPTime   profile.Seconds
	openMPIdle   profile.Seconds // summed over the threads
	counts       []profile.Count
	files        []profile.Call
	foreignCalls bool
}

func (d *Reader) ipmPerf(r *profile.Rank) {
	const pebibyte = 1 << 20
	if gigabytes := d.float(d.get("gbyte")); gigabytes > 0 && gigabytes < pebibyte {
		r.PeakMemory = int64(gigabytes * gibibyte)
	}
	t := &d.task.ipm
	t.threads = max(t.threads, d.intOf("omp_num_threads"))
	// Early releases of IPM 2 have these here, and no <modules>.
	if time := d.secondsOf("omptime"); time > 0 {
		t.openMP, t.openMPTime, t.openMPIdle = true, time, d.secondsOf("ompidletime")
	}
}

func (d *Reader) ipmModule() {
	if t := &d.task.ipm; strings.HasPrefix(d.textOf("name"), "OMP") {
		t.openMP, t.openMPTime, t.openMPIdle = true, d.secondsOf("time"), d.secondsOf("idletime")
		t.threads = max(t.threads, d.intOf("maxthreads"))
	}
}

// ipmFlow says what the bytes of a call mean. Those that IPM gives to waits,
// tests and probes are another call's, or garbage from an unset status.
func ipmFlow(info mpicall.Info) profile.Flow {
	switch kind := info.Kind; {
	case info.Mode == mpicall.Persistent:
	case kind == mpicall.Send, kind == mpicall.Exchange:
		return profile.Sends
	case kind == mpicall.Receive:
		return profile.Receives
	case kind.Collective():
		return profile.Contributes
	case kind == mpicall.OneSided && strings.HasSuffix(strings.ToLower(info.Name), "get"):
		return profile.Gets
	case kind == mpicall.OneSided:
		return profile.Puts
	case kind == mpicall.File && strings.Contains(info.Name, "write"):
		return profile.WritesFile
	case kind == mpicall.File && strings.Contains(info.Name, "read"):
		return profile.ReadsFile
	}
	return profile.NoFlow
}

// ipmBytes sets the call's bytes from those that IPM logged.
func ipmBytes(call *profile.Call) {
	info := mpicall.Lookup(call.Name)
	e := profile.Entry{Call: call.Name, Flow: ipmFlow(info), Bytes: call.Bytes}
	if info.Name == "MPI_Barrier" {
		e.Bytes = 0
	}
	total := e.Total()
	call.Bytes, call.Sent, call.Received = total.Bytes, total.Sent, total.Received
	switch info.Kind {
	case mpicall.Exchange:
		call.Received = profile.Unknown
	case mpicall.Start:
		call.Bytes, call.Sent, call.Received = profile.Unknown, profile.Unknown, profile.Unknown
	default:
	}
}

func isMPI(name string) bool {
	return strings.HasPrefix(name, "MPI") || strings.HasPrefix(name, "MPE_")
}

// interpret runs before the rank is checked.
func (t *ipmTask) interpret(r *profile.Rank) {
	for i := range r.Regions {
		r.Regions[i].Calls = slices.DeleteFunc(r.Regions[i].Calls, func(call profile.Call) bool {
			switch {
			case isMPI(call.Name):
				return false
			case isFileCall(call.Name):
				t.files = append(t.files, call)
			case !strings.HasPrefix(call.Name, "@OMP"):
				t.foreignCalls = true
			}
			return true
		})
	}
	if t.foreignCalls {
		r.Warn("the log has calls that are neither MPI nor file calls, such as CUDA's; their time counts as useful")
	}
	r.Entries = slices.DeleteFunc(r.Entries, func(e profile.Entry) bool { return !isMPI(e.Call) })
	for i := range r.Entries {
		e := &r.Entries[i]
		info := mpicall.Lookup(e.Call)
		// IPM's call sites are numbers that mean nothing outside the process.
		e.Site, e.Path, e.Flow, e.Part = 0, 0, ipmFlow(info), false
		if e.Flow == profile.NoFlow {
			e.Size, e.Bytes = 0, 0
		}
		rooted := info.Kind == mpicall.OneToAll || info.Kind == mpicall.AllToOne
		if e.Flow == profile.NoFlow || e.Flow >= profile.Contributes && !rooted {
			if e.Peer >= r.Job.Size {
				r.Warn("the log gives peers that are no rank of the job to calls that have none; they were ignored")
			}
			e.Peer = profile.NoPeer
		}
	}
}

// total runs after the rank has been checked, so that it sums nothing impossible.
func (t *ipmTask) total(r *profile.Rank) {
	var inTable, inRegions int64
	for i := range r.Entries {
		inTable += r.Entries[i].Count
	}
	logged := ownCalls(r)
	for i := range r.Regions {
		r.Regions[i].Calls = logged[i]
		for _, call := range logged[i] {
			inRegions += call.Count
		}
	}
	// The table has bytes to every digit; <func> has five digits, or in 0.98 none.
	if len(r.Entries) > 0 && inTable >= inRegions {
		r.SumEntries()
	} else if len(r.Entries) > 0 {
		r.Warn("the table lacks some of the calls; message sizes and traffic cover the rest")
	}
	for i := range r.Regions {
		times := make(map[string]profile.Call, len(logged[i]))
		for _, call := range logged[i] {
			times[call.Name] = call
		}
		for j := range r.Regions[i].Calls {
			call := &r.Regions[i].Calls[j]
			if same := times[call.Name]; same.Count == call.Count {
				call.Time = same.Time
			}
			if ipmBytes(call); mpicall.Lookup(call.Name).Kind == mpicall.File {
				r.FileIO += call.Time
			}
		}
	}
	t.fileCalls(r)
	t.counters(r)
	t.team(r)
	r.FileIO = min(r.FileIO, r.Wall)
}

// ownCalls returns each region's calls without those of the regions nested in
// it, which IPM lists in both.
func ownCalls(r *profile.Rank) [][]profile.Call {
	lists := make([][][]profile.Call, len(r.Regions))
	for i := range r.Regions {
		if parent := r.Regions[i].Parent; parent > 0 {
			lists[parent] = append(lists[parent], r.Regions[i].Calls)
		}
	}
	own := make([][]profile.Call, len(r.Regions))
	for i := range r.Regions {
		inner := map[string]profile.Call{}
		for _, call := range profile.SumCalls(lists[i]...) {
			inner[call.Name] = call
		}
		for _, call := range profile.SumCalls(r.Regions[i].Calls) {
			if nested := inner[call.Name]; nested.Count <= call.Count {
				call.Count, call.Time = call.Count-nested.Count, max(call.Time-nested.Time, 0)
				if call.Bytes > 0 {
					call.Bytes = max(call.Bytes-max(nested.Bytes, 0), 0)
				}
			}
			if call.Count > 0 {
				own[i] = append(own[i], call)
			}
		}
	}
	return own
}
