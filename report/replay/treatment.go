package replay

import (
	"slices"
	"strings"

	"goipm/record/mpicall"
)

// Why a call keeps the time that it took.
const (
	keeps          = "; its measured time is kept"
	oneSided       = "it is one-sided" + keeps
	unknownMembers = "the ranks that take part are not recorded" + keeps
	partitioned    = "the message is partitioned" + keeps
	buffered       = "it waits for buffered sends" + keeps
	foreignPeer    = "its partner has no journal" + keeps
	unmatched      = "its message is not in the sender's journal" + keeps
	foreignRequest = "its request is no message or collective" + keeps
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
		frees: has("request_free"), peeks: has("request_get_status"),
	}
	switch kind := info.Kind; {
	case info.Mode == mpicall.Persistent || has("comm_free"):
	case kind == mpicall.OneSided || kind == mpicall.WindowSync:
		t.reason = oneSided
	case has("pready", "parrived"):
		t.reason = partitioned
	case has("buffer") && has("detach", "_flush"):
		t.reason = buffered
	case kind == mpicall.File && has("_all", "_ordered", "_open", "_close", "_sync", "_set_", "_preallocate"):
		t.rough = collectiveFile
	case kind == mpicall.Neighbour || kind == mpicall.Prefix:
		t.reason, t.rough = unknownMembers, unknownPartners
	case kind == mpicall.Create || kind.Collective():
		t.reason = unknownMembers // unless the event names its communicator
	}
	return t
}
