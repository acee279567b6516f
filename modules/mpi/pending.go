package mpi

import (
	"slices"

	"goipm/internal/record/batch"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// addPending records the call that each thread was in, and counts the time spent there so far.
func addPending(c *modules.Collection) {
	for _, t := range c.State.Threads() {
		call := t.InProgress()
		if call == nil || t.Live == 0 {
			continue
		}
		info := mpicall.ID(call.Call).Info()
		pending := profile.Pending{
			Thread: c.State.ThreadNumber(t.Slot), Call: info.Name, Site: c.CallSite(call.Site), For: c.Seconds(batch.Elapsed(call.Start, c.End)),
		}
		if info.Kind == mpicall.Complete {
			pending.Peers = awaitedPeers(c.State, t)
		} else if call.Peer >= 0 && !info.Kind.Collective() {
			pending.Peers = []int{int(call.Peer)}
		}
		c.Rank.Pending = append(c.Rank.Pending, pending)
		if isMain(c.State, pending.Thread) {
			addMainTime(c.Rank, info.Kind, pending.For)
		}
	}
}

// awaitedPeers returns the ranks at the other end of the requests that a thread waits for.
func awaitedPeers(state *statefile.State, t *event.Thread) []int {
	var peers []int
	for _, section := range state.Find(event.SectionRequests) {
		for _, request := range statefile.Slice[event.Request](section.Data) {
			peer := request.Posted.Peer
			if request.Receives != 0 {
				peer = request.Source
			}
			if request.Active != 0 && peer >= 0 && request.Posted.Flow != event.Contributes && awaits(t, &request) {
				peers = append(peers, int(peer))
			}
		}
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

func awaits(t *event.Thread, request *event.Request) bool {
	kept := min(int(t.Waits), len(t.Awaited))
	switch request.Width {
	case 4:
		return slices.Contains(statefile.Cast[[len(t.Awaited)]uint32](&t.Awaited)[:kept], uint32(request.Handle))
	case 8:
		return slices.Contains(t.Awaited[:kept], request.Handle)
	}
	return false
}
