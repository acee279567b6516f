package waits

import (
	"math"
	"strings"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// role is what a call may have to wait for.
type role uint8

const (
	local        role = iota // nothing: all its time is the library's work
	forSender                // a message
	forReceiver              // its own message to be accepted
	forGroup                 // the other ranks of a collective or a window
	forSomething             // an empty poll, or a completion of which the log says no more
)

// Communicates reports whether a function's time counts as MPI time.
func Communicates(call string) bool {
	kind := mpicall.Lookup(call).Kind
	return kind != mpicall.File && kind != mpicall.Lifecycle
}

func roleOf(call mpicall.Info, flow profile.Flow) role {
	if call.Mode == mpicall.Nonblocking || call.Mode == mpicall.Persistent {
		return local
	}
	switch {
	case flow == profile.FindsNothing:
		return forSomething
	case call.Kind == mpicall.Send, flow == profile.AwaitsSend:
		return forReceiver
	case call.Kind == mpicall.Receive, call.Kind == mpicall.Exchange, call.Kind == mpicall.Probe, flow == profile.AwaitsReceive:
		return forSender
	case call.Kind.Collective(), call.Kind == mpicall.Create, call.Kind == mpicall.WindowSync, flow == profile.AwaitsCollective:
		return forGroup
	case call.Kind == mpicall.Complete:
		return forSomething
	}
	return local
}

func (r role) states(wait profile.Seconds) States {
	switch r {
	case forReceiver:
		return States{LateReceiver: wait}
	case forGroup:
		return States{AtCollective: wait}
	default:
		return States{LateSender: wait}
	}
}

// synchronises reports whether all ranks leave a call together. The last to enter it waits for no one.
func synchronises(call mpicall.Info) bool {
	return call.Mode == mpicall.Blocking && (call.Kind == mpicall.AllToAll || call.Name == "MPI_Win_fence")
}

// oneWay reports whether a call blocks for one message that it sends or receives.
func oneWay(call mpicall.Info) bool {
	return call.Mode == mpicall.Blocking && (call.Kind == mpicall.Send || call.Kind == mpicall.Receive || call.Kind == mpicall.Probe)
}

// fan is the most times over that a collective may have to move one rank's contribution.
func fan(call mpicall.Info, ranks int) float64 {
	name := strings.ToLower(call.Name)
	if call.Kind == mpicall.Complete || call.Kind == mpicall.Prefix ||
		strings.Contains(name, "gather") || strings.Contains(name, "scatter") || strings.Contains(name, "alltoall") {
		return float64(ranks)
	}
	return rounds(ranks)
}

// rounds is the depth of a tree over the ranks, there and back.
func rounds(ranks int) float64 { return 2 * math.Log2(float64(max(ranks, 2))) }

func meanSize(c *profile.ClassTiming) float64 { return c.Bytes / float64(c.Count) }

func meanTime(c *profile.ClassTiming) profile.Seconds { return c.Time / profile.Seconds(c.Count) }
