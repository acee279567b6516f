// Package replay matches the messages and collectives of a trace. From that it
// learns who waited for whom, the critical path, and the runtime on another machine.
//
// It sweeps through all threads' calls in the order in which they happened, so it
// holds no more messages than the job had in flight. Beside its real time, each
// thread has a time on the simulated machine, which passes along the same dependencies.
package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"goipm/internal/number"
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// mostRanks bounds the lists of ranks in a result.
const mostRanks = 1024

// Run replays the journals in folder, which belong to the run that s summarises.
func Run(folder string, s *profile.Summary) (*profile.Replay, error) { return RunWith(folder, s, nil) }

// RunWith is Run, and tells progress now and then how many of the trace's bytes it has replayed. progress may be nil.
func RunWith(folder string, s *profile.Summary, progress func(done, total int64)) (*profile.Replay, error) {
	t, err := trace.Open(folder, s)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	t.OnRead(progress)
	return Observe(t, nil)
}

// Observer sees a replay as it goes. It may keep nothing that it is given.
type Observer interface {
	// Call is told of each call, in order on each thread. The waits follow each other from its start.
	Call(thread Thread, call *trace.Call, waits []Wait)
	// Message is told of each message when it is received.
	Message(m Message)
}

// Thread is an index into a rank's trace.Rank.Threads.
type Thread struct{ Rank, Index int }

// Message is one that was matched.
type Message struct {
	From, To       Thread
	Sent, Received float64 // the start of the call that sent it, and the end of the one that got it
	Bytes          uint64
}

// Cause is why a call waited.
type Cause uint8

// The causes. Time in which several hold goes to the first.
const (
	LateSender Cause = iota
	AtCollective
	LateReceiver
	causes
)

func (c Cause) String() string {
	return [...]string{"late sender", "wait at collective", "late receiver"}[c]
}

// Wait is a part of a call in which it waited for another rank.
type Wait struct {
	Cause Cause
	Rank  int
	Until float64
}

// Observe replays a trace on an ideal network. observer may be nil.
func Observe(t *trace.Trace, observer Observer) (*profile.Replay, error) {
	e := newEngine(t, ideal{})
	e.totals = newTotals(t, observer)
	if err := e.run(); err != nil {
		return nil, err
	}
	path := e.latest().path.sum(e.totals.overview.slice)
	r := &profile.Replay{
		Ideal: profile.Measured(e.runtime()), Warnings: slices.Clone(t.Warnings), Span: profile.Seconds(t.End),
		Path: path.result(t), Network: e.totals.samples.fit(), Overview: e.totals.overview.result(),
	}
	e.totals.fill(r)
	if t.Flaw != "" {
		r.Ideal = profile.NotMeasured(t.Flaw)
	} else if flaw := unmatchedFlaw(e.unmatched()); flaw != "" {
		r.Ideal, r.Warnings = profile.NotMeasured(flaw), append(r.Warnings, flaw)
	}
	if warning := unmodelledWarning(r, profile.Seconds(e.totals.inDoubt)); warning != "" {
		r.Warnings = append(r.Warnings, warning)
	}
	return r, nil
}

// unmatchedFlaw says why a whole trace gave no whole replay. One message without its other side
// shifts the matching of all that follow it, so there is no number of them that is harmless.
func unmatchedFlaw(messages, collectives int64) string {
	switch {
	case messages > 0:
		return "the trace has only one side of " + number.Plural(messages, "message")
	case collectives > 0:
		return "the trace lacks a member's call in " + number.Plural(collectives, "collective")
	}
	return ""
}

// unmodelledWarning speaks up if so much of such calls' time is in doubt as to move an efficiency. They are listed in any case.
func unmodelledWarning(r *profile.Replay, inDoubt profile.Seconds) string {
	const noticeable = 0.01
	var count int64
	var time profile.Seconds
	for _, u := range r.Unmodelled {
		count, time = count+u.Count, time+u.Time
	}
	ranks := r.Overview.Bands[len(r.Overview.Bands)-1].Ranks.Last + 1
	if inDoubt <= noticeable*r.Span*profile.Seconds(ranks) {
		return ""
	}
	return fmt.Sprintf("the replay could not fully model %s, which took %s over all ranks; the most is in %s: %s",
		number.Plural(count, "call"), number.Seconds(time), r.Unmodelled[0].Call, r.Unmodelled[0].Reason)
}

// worst returns the ranks with the most time, in falling order.
func worst[T ~float64](times map[int]T) []int {
	ranks := slices.SortedFunc(maps.Keys(times), func(a, b int) int {
		return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b))
	})
	return ranks[:min(len(ranks), mostRanks)]
}
