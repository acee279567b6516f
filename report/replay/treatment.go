package replay

import (
	"slices"
	"strings"

	"goipm/record/mpicall"
)

// Why a call keeps the time that it took. Some are only for the journals of release 0.1.0, which say less.
const (
	keeps          = "; its measured time is kept"
	oneSided       = "its window is not recorded" + keeps
	unknownMembers = "the ranks that take part are not recorded" + keeps
	partitioned    = "the message is partitioned" + keeps
	foreignPeer    = "its partner has no journal" + keeps
	unmatched      = "its message is not in the sender's journal" + keeps
	foreignRequest = "its request is no message or collective" + keeps
	fileRequest    = "it waits for file I/O" + keeps
	unknownCall    = "this goipm does not know the function" + keeps
)

// Why a call is modelled only roughly.
const (
	unknownPartners = "its partners are not recorded; it waits for all that entered before it ended"
	collectiveFile  = "waiting for other ranks inside it counts as file I/O"
	otherThread     = "when the threads of a rank wait for each other is not recorded"
)

// treatment is what the replay knows of a function beyond its kind.
type treatment struct {
	reason, rough string
	synchronous   bool // a send that always waits for its receiver
	summed, whole bool // see share
	frees         bool
	peeks         bool // it completes a request, though its kind is that of a probe
	alone         bool // see share
	drains        bool // it waits for buffered sends
	partition     bool // it marks or tests a part of a message
	window        windowCall
}

var windowCalls = map[string]windowCall{
	"MPI_Win_fence": fences, "MPI_Win_free": freesWindow,
	"MPI_Win_post": exposes, "MPI_Win_wait": endsExposure, "MPI_Win_test": endsExposure,
	"MPI_Win_start": startsAccess, "MPI_Win_complete": endsAccess,
	"MPI_Win_lock": locks, "MPI_Win_lock_all": locks, "MPI_Win_unlock": unlocks, "MPI_Win_unlock_all": unlocks,
	"MPI_Win_flush": flushes, "MPI_Win_flush_all": flushes, "MPI_Win_flush_local": flushes, "MPI_Win_flush_local_all": flushes,
}

// treatments returns one for each mpicall.ID, and a last one for those of a later release.
func treatments() []treatment {
	all := make([]treatment, mpicall.Count(), mpicall.Count()+1)
	for id := range all {
		all[id] = treat(mpicall.ID(id).Info())
	}
	return append(all, treatment{reason: unknownCall})
}

func treat(info mpicall.Info) treatment {
	name := strings.ToLower(info.Name)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	t := treatment{
		synchronous: has("ssend"), summed: has("gather", "scatter") && !has("reduce"), whole: has("alltoall", "reduce_scatter"),
		frees: has("request_free"), peeks: has("request_get_status"), alone: has("comm_set_info", "win_set_info"),
		partition: has("pready", "parrived"), window: windowCalls[info.Name],
	}
	switch kind := info.Kind; {
	case info.Mode == mpicall.Persistent || has("comm_free", "win_sync"):
	case kind == mpicall.OneSided:
		t.reason, t.window = oneSided, operates
	case kind == mpicall.WindowSync:
		t.reason = oneSided
	case t.partition:
		t.reason = partitioned
	case has("buffer") && has("detach", "_flush"):
		t.drains = true
	case kind == mpicall.File && has("_all", "_ordered", "_open", "_close", "_sync", "_set_", "_preallocate"):
		t.rough = collectiveFile
	case kind == mpicall.Neighbour || kind == mpicall.Prefix:
		t.reason, t.rough = unknownMembers, unknownPartners
	case kind == mpicall.Create || kind.Collective():
		t.reason = unknownMembers // unless the event names its communicator
	}
	return t
}
