package test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/replay"
	"goipm/report/replay/trace"
	"goipm/test/harness"
)

// seenCall is a call as the replay saw it.
type seenCall struct {
	rank       int
	name       string
	start, end float64
	waits      []replay.Wait
}

// seenRun is all that the replay saw of a run.
type seenRun struct {
	*profile.Replay
	calls    map[int][]seenCall // by rank
	messages map[replay.Message]int
}

func (s *seenRun) Call(thread replay.Thread, call *trace.Call, waits []replay.Wait) {
	s.calls[thread.Rank] = append(s.calls[thread.Rank], seenCall{thread.Rank, call.Info().Name, call.Start, call.End, slices.Clone(waits)})
}

func (s *seenRun) Message(m replay.Message) {
	m.Bytes = 0
	s.messages[m]++
}

func observed(t *testing.T, run *harness.Run, ranks int) *seenRun {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(run.Succeeded().Folder, "*.ipm.trace"))
	summary := &profile.Summary{Job: profiletest.Job(ranks)}
	summary.Job.Cookie = ""
	journals, err := trace.Open(strings.Join(folders, ""), summary)
	if err != nil {
		t.Fatal(err)
	}
	defer journals.Close()
	seen := &seenRun{calls: map[int][]seenCall{}, messages: map[replay.Message]int{}}
	if seen.Replay, err = replay.Observe(journals, seen); err != nil {
		t.Fatal(err)
	}
	if !seen.Ideal.Known {
		t.Errorf("the replay is not complete: %s", seen.Ideal.Reason)
	}
	return seen
}

// noted is the lines of matched.c that have one key: the calls of each, by what it says of them.
type noted map[string][][]seenCall

func notesOf(t *testing.T, run *harness.Run, seen *seenRun) map[int]noted {
	t.Helper()
	notes := map[int]noted{}
	for rank, calls := range seen.calls {
		places := map[string][]int{}
		for i, call := range calls {
			places[call.name] = append(places[call.name], i)
		}
		text, err := os.ReadFile(filepath.Join(run.Folder, fmt.Sprint("matched.", rank)))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			var what, first, last string
			var key, i, j int
			if _, err := fmt.Sscan(line, &what, &key, &first, &i, &last, &j); err != nil || i >= len(places[first]) || j >= len(places[last]) {
				t.Fatalf("the trace of rank %d lacks the calls of %q (%v)", rank, line, err)
			}
			if notes[key] == nil {
				notes[key] = noted{}
			}
			notes[key][what] = append(notes[key][what], calls[places[first][i]:places[last][j]+1])
		}
	}
	return notes
}

// checkWaits returns how many waits it has checked. It takes from the program who depends on whom, and only
// the calls' times from the trace, so it is exact however busy the machine is.
func (n noted) checkWaits(t *testing.T) (checked int) {
	t.Helper()
	var freed seenCall // the last to come
	for _, calls := range n["frees"] {
		if calls[0].start > freed.start {
			freed = calls[0]
		}
	}
	causes := map[string]replay.Cause{"sender": replay.LateSender, "receiver": replay.LateReceiver, "collective": replay.AtCollective, "root": replay.AtCollective}
	for what := range causes {
		if slices.ContainsFunc(n[what], func(calls []seenCall) bool { return calls[len(calls)-1].end < freed.start }) {
			return 0 // this MPI does not synchronise there
		}
	}
	for what, cause := range causes {
		for _, calls := range n[what] {
			polls := mpicall.Lookup(calls[0].name).Mode == mpicall.Polling
			for i, call := range calls {
				var want []replay.Wait
				if late := freed.start; !polls && call.start < late && late <= call.end || polls && i == len(calls)-1 && calls[0].start < late {
					want, checked = []replay.Wait{{Cause: cause, Rank: freed.rank, Until: late}}, checked+1
				}
				got := slices.Clone(call.waits)
				switch {
				case polls && len(got) == 1: // which counts in the time of the polls alone
					got[0].Until = freed.start
				case what == "root" && len(got) == 1 && got[0].Until > freed.start: // a broadcast may pass through a later rank
					got = want
				}
				if !slices.Equal(got, want) {
					t.Errorf("%s of rank %d from %.6f to %.6f s: got waits %v, want %v", call.name, call.rank, call.start, call.end, call.waits, want)
				}
			}
		}
	}
	return checked
}

func TestTheReplayFindsTheMessagesAndWaitsOfRandomPrograms(t *testing.T) {
	check := func(t *testing.T, mpi harness.MPI, ranks, seed, steps int) {
		run := traced(t, mpi.Launch(ranks, mpi.Build(t, "matched.c"), strconv.Itoa(seed), strconv.Itoa(steps)), "OMPI_MCA_osc=sm")
		seen := observed(t, run, ranks)
		var waits int
		messages := map[replay.Message]int{}
		for _, n := range notesOf(t, run, seen) {
			if waits += n.checkWaits(t); len(n["sends"]) > 0 {
				from, to := n["sends"][0][0], n["receives"][0][0]
				messages[replay.Message{From: replay.Thread{Rank: from.rank}, To: replay.Thread{Rank: to.rank}, Sent: from.start, Received: to.end}]++
			}
		}
		if !maps.Equal(seen.messages, messages) || len(messages) < 2*steps || waits < steps {
			t.Errorf("seed %d: checked %d waits; got messages\n%v\nwant\n%v", seed, waits, seen.messages, messages)
		}
		for _, calls := range seen.Unmodelled {
			if calls.Call != "MPI_Waitall" { // one for requests that are done, in which the rank lost its CPU
				t.Errorf("seed %d: not modelled: %+v", seed, calls)
			}
		}
	}
	t.Run("2 ranks", func(t *testing.T) {
		harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) { check(t, mpi, 2, 1, 20) })
	})
	t.Run("4 ranks", func(t *testing.T) { check(t, harness.OpenMPI(), 4, 2, 40) })
}

func TestTheReplayLosesNoMessageOfManyThreads(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		const threads, messages = 4, 4000 // trace.c's
		seen := observed(t, traced(t, mpi.Case(t, "trace.c", "many_threads")), 2)
		if seen.Messages != 2*threads*messages {
			t.Errorf("got %d messages", seen.Messages)
		}
	})
}
