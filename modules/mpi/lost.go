package mpi

import (
	"fmt"
	"strings"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// addLostRequests says what came of the requests whose end was not seen. Where the
// shim had no room to follow them, an entry of unknown bytes makes its function's read "not measured".
func addLostRequests(c *modules.Collection, rows []row, unseen map[origin]int64) {
	flags := c.State.Header.Flags
	lostReceives, lostStarts, lostMatches := flags&event.FlagLostReceives != 0, flags&event.FlagLostStarts != 0, flags&event.FlagLostMatches != 0
	var open int64
	for _, count := range unseen {
		open += count
	}
	if open > 0 && !c.Rank.Unfinished && !lostReceives {
		c.Warn("some nonblocking receives or reads were freed, failed or never completed; their bytes are not counted")
	}

	marked := map[origin]bool{}
	for i := range rows {
		r, info := &rows[i], mpicall.ID(rows[i].Call).Info()
		var flows []profile.Flow
		switch {
		case marked[r.origin()]:
		case lostStarts && strings.HasPrefix(info.Name, "MPI_Start"):
			flows = []profile.Flow{profile.Sends, profile.Receives}
		case lostReceives && unseen[r.origin()] > 0 && info.Kind == mpicall.File:
			flows = []profile.Flow{profile.ReadsFile}
		case lostReceives && unseen[r.origin()] > 0,
			lostMatches && (strings.HasPrefix(info.Name, "MPI_Mrecv") || strings.HasPrefix(info.Name, "MPI_Imrecv")):
			flows = []profile.Flow{profile.Receives}
		}
		for _, flow := range flows {
			marked[r.origin()] = true
			site, path := c.CallPath(r.Site)
			c.Rank.Entries = append(c.Rank.Entries, profile.Entry{
				Call: info.Name, Region: regionOf(c.Rank, r.Region), Site: site, Path: path, Thread: r.thread,
				Peer: profile.NoPeer, Flow: flow, Part: true, Count: 1, Bytes: profile.Unknown,
			})
		}
	}

	tooMany := fmt.Sprintf("more than %d requests were open at once or never waited for, or one call waited for more than %d, so not all were followed: ",
		event.OpenRequests, event.WaitedRequests)
	switch {
	case lostReceives || lostStarts || lostMatches:
		c.Warn(tooMany + "the bytes of some receives or persistent requests are not measured; counts and times are whole")
	case flags&event.FlagLostSends != 0:
		c.Warn(tooMany + "a wait for such a send has no peer or size; counts, times and bytes are whole")
	}
}
