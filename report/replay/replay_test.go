package replay

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/report/profile"
	tt "goipm/report/replay/trace/tracetest"
)

const large = 1 << 20

type causedBy = map[int]profile.Seconds

func replayed(t testing.TB, job tt.Job) *profile.Replay {
	t.Helper()
	r, err := Run(job.Write(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near[T ~float64](t *testing.T, what string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s: got %g, want %g", what, got, want)
	}
}

func same(t *testing.T, want, got any) {
	t.Helper()
	seconds := cmp.Comparer(func(a, b profile.Seconds) bool { return math.Abs(float64(a-b)) < 1e-6 })
	if diff := cmp.Diff(want, got, seconds, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(profile.WaitStates{}, "Calls")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func barrier(thread *tt.Thread, start, end float64) {
	thread.Call("MPI_Barrier", start, end, tt.Joins(tt.World, event.NoPeer, 0, 0))
}

// timeCase runs for 10 s on 3 ranks, and checks the one function called at line 1.
// Ranks that take no part end at once.
type timeCase struct {
	name, call string
	make       func(a, b, c *tt.Thread)
	want       profile.WaitStates
	ideal      float64
}

func (test timeCase) check(t *testing.T) {
	job := tt.New(3, 10)
	test.make(job[0], job[1], job[2])
	if job[2].Idle() {
		job[2].EndAt(0)
	}
	r := replayed(t, job)
	same(t, test.want, r.Sites[tt.Site(1, test.call)])
	near(t, "ideal runtime", r.Ideal.Number, test.ideal, 1e-6)
	near(t, "critical path", r.Path.Length(), 10, 2e-3)
	folder, summary := job.Write(t)
	unchanged, _ := predicted(t, folder, summary, Machine{Speed: 1})
	near(t, "runtime on the same machine", unchanged.Predicted, 10, 2e-3)
	if total := r.Total(); total.Unmodelled != 0 {
		t.Errorf("not modelled: %v", r.Unmodelled)
	}
}

func TestACallsTimeIsDividedByCause(t *testing.T) {
	for _, test := range []timeCase{
		{"late sender", "MPI_Recv", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Recv", 1, 6, tt.Receives(1, 7, 8))
			b.Call("MPI_Send", 4, 7, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 3, Transfer: 2, Cause: causedBy{1: 3}}, 8},
		{"late receiver of a large message", "MPI_Send", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Send", 1, 6, tt.Sends(1, 7, large, 0))
			b.Call("MPI_Recv", 3, 6, tt.Receives(0, 7, large))
		}, profile.WaitStates{LateReceiver: 2, Transfer: 3, Cause: causedBy{1: 2}}, 7},
		{"a small send that was plainly held", "MPI_Send", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Send", 1, 6, tt.Sends(1, 7, 8000, 0))
			b.Call("MPI_Recv", 5, 8, tt.Receives(0, 7, 8000))
		}, profile.WaitStates{LateReceiver: 4, Transfer: 1, Cause: causedBy{1: 4}}, 9},
		{"a synchronous send", "MPI_Ssend", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Ssend", 1, 6, tt.Sends(1, 7, 8, 0))
			b.Call("MPI_Recv", 2, 8, tt.Receives(0, 7, 8))
		}, profile.WaitStates{LateReceiver: 1, Transfer: 4, Cause: causedBy{1: 1}}, 6},
		{"an eager send waits for nobody", "MPI_Send", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Send", 1, 2, tt.Sends(1, 7, large, 0))
			b.Call("MPI_Recv", 5, 8, tt.Receives(0, 7, large))
		}, profile.WaitStates{Transfer: 1}, 9},
		{"a receiver that posts and stays away stalls the transfer", "MPI_Send", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Send", 2, 8, tt.Sends(1, 7, large, 0))
			b.Call("MPI_Irecv", 1, 1, tt.Posts(0, 7, 1))
			b.Call("MPI_Wait", 7, 8, tt.Settles(0, 7, large, 1))
		}, profile.WaitStates{Transfer: 6, Stalled: 5}, 9},
		{"tags pick the message", "MPI_Recv", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Recv", 1, 6, tt.Receives(1, 2, 8))
			a.At(2).Call("MPI_Recv", 6, 7, tt.Receives(1, 1, 8))
			b.Call("MPI_Send", 2, 2, tt.Sends(0, 1, 8, 0))
			b.Call("MPI_Send", 5, 5, tt.Sends(0, 2, 8, 0))
		}, profile.WaitStates{LateSender: 4, Transfer: 1, Cause: causedBy{1: 4}}, 10},
		{"wildcards match in the order of posting", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Irecv", 1, 1, tt.Posts(event.AnyPeer, -1, 1))
			a.Call("MPI_Irecv", 1, 1, tt.Posts(1, 7, 2))
			a.At(1).Call("MPI_Wait", 1, 6, tt.Settles(1, 7, 8, 2))
			a.At(2).Call("MPI_Wait", 6, 6, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 2, 2, tt.Sends(0, 7, 8, 0))
			b.Call("MPI_Send", 5, 5, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 4, Transfer: 1, Cause: causedBy{1: 4}}, 10},
		{"a wildcard that stays open for long", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Irecv", 1, 1, tt.Posts(event.AnyPeer, -1, 1))
			for range 2 * lookahead {
				a.Call("MPI_Type_commit", 1, 1)
			}
			a.At(1).Call("MPI_Wait", 2, 6, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 5, 5, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 3, Transfer: 1, Cause: causedBy{1: 3}}, 10},
		{"a cancelled receive takes no message", "MPI_Recv", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Irecv", 1, 1, tt.Posts(1, 7, 1))
			a.Call("MPI_Cancel", 2, 2, event.Event{Peer: event.NoPeer, Request: 1})
			a.Call("MPI_Wait", 2, 2, tt.Cancels(1))
			a.At(1).Call("MPI_Recv", 3, 6, tt.Receives(1, 7, 8))
			b.Call("MPI_Send", 5, 5, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 2, Transfer: 1, Cause: causedBy{1: 2}}, 10},
		{"nor does one whose cancelling completes after the send", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Irecv", 1, 1, tt.Posts(1, 7, 1))
			a.Call("MPI_Irecv", 2, 2, tt.Posts(1, 7, 2))
			a.Call("MPI_Wait", 6, 6, tt.Cancels(1))
			a.At(1).Call("MPI_Wait", 6, 7, tt.Settles(1, 7, 8, 2))
			b.Call("MPI_Send", 5, 5, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{Transfer: 1}, 10},
		{"one call waits for a sender and then for a receiver", "MPI_Sendrecv", func(a, b, c *tt.Thread) {
			a.At(1).Call("MPI_Sendrecv", 1, 7, tt.Sends(2, 7, large, 0), tt.Receives(1, 7, 8))
			b.Call("MPI_Send", 3, 5, tt.Sends(0, 7, 8, 0))
			c.Call("MPI_Recv", 6, 7, tt.Receives(0, 7, large))
		}, profile.WaitStates{LateSender: 2, LateReceiver: 3, Transfer: 1, Cause: causedBy{1: 2, 2: 3}}, 9},
		{"MPI_Isendrecv has one request for two messages", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Isendrecv", 1, 1, tt.Sends(1, 7, 8, 1), tt.Posts(1, 7, 1))
			a.At(1).Call("MPI_Wait", 2, 6, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Sendrecv", 5, 7, tt.Sends(0, 7, 8, 0), tt.Receives(0, 7, 8))
		}, profile.WaitStates{LateSender: 3, Transfer: 1, Cause: causedBy{1: 3}}, 9},
		{"a probe waits, and leaves the message", "MPI_Probe", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Probe", 1, 5, tt.Finds(1, 7))
			a.At(2).Call("MPI_Recv", 5, 6, tt.Receives(1, 7, 8))
			b.Call("MPI_Send", 4, 7, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 3, Transfer: 1, Cause: causedBy{1: 3}}, 8},
		{"polling in a loop is waiting", "MPI_Test", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Irecv", 1, 1, tt.Posts(1, 7, 1))
			for i := range 4 {
				a.At(1).Call("MPI_Test", float64(1+i), float64(2+i), tt.FindsNothing())
			}
			a.Call("MPI_Test", 5, 6, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 4.5, 7, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 3.5, Transfer: 1.5, Cause: causedBy{1: 3.5}}, 8.5},
		{"a sender that the clocks put after its receive", "MPI_Recv", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Recv", 1, 4, tt.Receives(1, 7, 8))
			b.Call("MPI_Send", 4.001, 7, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 3, Cause: causedBy{1: 3}}, 10.001},
		{"all wait for the last at a barrier", "MPI_Barrier", func(a, b, c *tt.Thread) {
			barrier(a.At(1), 1, 6)
			barrier(b.At(1), 5, 6)
			barrier(c.At(1), 3, 6)
		}, profile.WaitStates{AtCollective: 6, Transfer: 3, Cause: causedBy{1: 6}}, 9},
		{"a broadcast waits for its root alone", "MPI_Bcast", func(a, b, c *tt.Thread) {
			a.At(1).Call("MPI_Bcast", 1, 4, tt.Joins(tt.World, 1, 8, 0))
			b.At(1).Call("MPI_Bcast", 3, 4, tt.Joins(tt.World, 1, 8, 0))
			c.At(1).Call("MPI_Bcast", 8, 9, tt.Joins(tt.World, 1, 8, 0))
		}, profile.WaitStates{AtCollective: 2, Transfer: 3, Cause: causedBy{1: 2}}, 9},
		{"at a reduction only the root waits", "MPI_Reduce", func(a, b, c *tt.Thread) {
			a.At(1).Call("MPI_Reduce", 1, 7, tt.Joins(tt.World, 0, 8, 0))
			b.At(1).Call("MPI_Reduce", 2, 3, tt.Joins(tt.World, 0, 8, 0))
			c.At(1).Call("MPI_Reduce", 6, 7, tt.Joins(tt.World, 0, 8, 0))
		}, profile.WaitStates{AtCollective: 5, Transfer: 3, Cause: causedBy{2: 5}}, 9},
		{"a nonblocking collective on a part of the job", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Iallreduce", 1, 1, tt.Joins(9, event.NoPeer, 8, 1))
			a.At(1).Call("MPI_Wait", 2, 6, tt.Completes(1))
			b.Call("MPI_Iallreduce", 5, 5, tt.Joins(9, event.NoPeer, 8, 1))
			b.Call("MPI_Wait", 5, 8, tt.Completes(1))
		}, profile.WaitStates{AtCollective: 3, Transfer: 1, Cause: causedBy{1: 3}}, 9},
		{"another thread sends while the main one receives", "MPI_Recv", func(a, b, _ *tt.Thread) {
			a.At(1).Call("MPI_Recv", 1, 7, tt.Receives(1, 7, 8))
			a.Spawn().Call("MPI_Send", 3, 4, tt.Sends(1, 7, 8, 0))
			b.Call("MPI_Recv", 2, 5, tt.Receives(0, 7, 8))
			b.Call("MPI_Send", 6, 8, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 5, Transfer: 1, Cause: causedBy{1: 5}}, 7},
	} {
		t.Run(test.name, test.check)
	}
}

// turns lets the ranks work one after another for a second each, with 0.25 s for each message.
func turns(ranks, rounds int) tt.Job {
	const turn = 1.25
	job := tt.New(ranks, turn*float64(ranks*rounds))
	free := make([]float64, ranks)
	for i := range ranks * rounds {
		from, to, sent := i%ranks, (i+1)%ranks, turn*float64(i)+1
		job[from].At(1).Call("MPI_Send", sent, sent, tt.Sends(to, 0, 8, 0))
		job[to].At(2).Call("MPI_Recv", free[to], sent+0.25, tt.Receives(from, 0, 8))
		free[from], free[to] = sent, sent+0.25
	}
	for rank, thread := range job {
		thread.EndAt(free[rank])
	}
	return job
}

func TestTheCriticalPathFollowsTheTurns(t *testing.T) {
	const ranks, rounds = 4, 5 * keptSteps
	r := replayed(t, turns(ranks, rounds))
	near(t, "ideal runtime", r.Ideal.Number, ranks*rounds, 1e-4)
	same(t, []profile.PathSite{
		{SiteCall: tt.Site(1, "MPI_Send"), Compute: ranks * rounds},
		{SiteCall: tt.Site(2, "MPI_Recv"), MPI: 0.25 * ranks * rounds},
	}, r.Path.Sites)
	for _, rank := range r.Path.Ranks {
		near(t, "a rank's part", rank.Time, 1.25*rounds, 1e-4)
	}
	if len(r.Path.Ranks) != ranks || r.Messages != ranks*rounds || r.Calls != 2*ranks*rounds {
		t.Errorf("got %d ranks on the path, %d messages and %d calls", len(r.Path.Ranks), r.Messages, r.Calls)
	}
}

func TestTheOverviewShowsWhoWaitsWhen(t *testing.T) {
	job := tt.New(2, 10)
	barrier(job[0], 1, 6)
	barrier(job[1], 5, 6)
	job[1].EndAt(9)
	r := replayed(t, job)
	at := func(time float64) int { return int(time / float64(r.Overview.Slice)) }
	near(t, "waiting at 3 s", r.Overview.Bands[0].Slices[at(3)][profile.Waiting], 1, 1e-6)
	near(t, "transfer at 5.5 s", r.Overview.Bands[1].Slices[at(5.5)][profile.Communicating], 1, 1e-6)
	near(t, "waiting at 8 s", r.Overview.Bands[0].Slices[at(8)][profile.Waiting], 0, 1e-6)
	same(t, []int{1, 0}, []int{r.Path.Course[at(3)], r.Path.Course[at(8)]})
	same(t, 3, len(r.Overview.Stretches))
}

func TestMoreRanksThanDescriptorsAreReplayed(t *testing.T) {
	const ranks = 300
	r := replayed(t, turns(ranks, 2))
	near(t, "ideal runtime", r.Ideal.Number, 2*ranks, 1e-4)
	if len(r.Overview.Bands) > mostBands || r.Overview.Stretches != nil {
		t.Errorf("the overview has %d bands and %d stretches", len(r.Overview.Bands), len(r.Overview.Stretches))
	}
}

func TestOffsetsAlignTheClocksOfHosts(t *testing.T) {
	// Rank 1's clock is 100 s ahead at the start, and gains a tenth on top.
	job := tt.New(2, 10)
	job[0].At(1).Call("MPI_Recv", 1, 6, tt.Receives(1, 7, 8))
	job[1].Call("MPI_Send", 5, 5, tt.Sends(0, 7, 8, 0))
	far := &job[1].About
	far.Host, far.Loaded.Nanos, far.Latest.Nanos = "far", far.Loaded.Nanos+100e9, far.Latest.Nanos+100e9
	start := int64(far.Opened) + 100e9
	job[0].About.Offsets = []journal.Offset{{At: start}}
	far.Offsets = []journal.Offset{{At: start, Ahead: 100e9}, {At: start + 10e9, Ahead: 101e9}}
	r := replayed(t, job)
	near(t, "late sender", r.Sites[tt.Site(1, "MPI_Recv")].LateSender, 3.5, 1e-6)
	same(t, []string{}, r.Warnings)

	far.Offsets, far.Epoch = nil, -100e9
	r = replayed(t, job)
	near(t, "late sender by the time of day", r.Sites[tt.Site(1, "MPI_Recv")].LateSender, 4, 1e-6)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "clocks were not compared") {
		t.Errorf("got warnings %q", r.Warnings)
	}
}

func TestCallsThatAreNotModelledAreNamedAndKeepTheirTime(t *testing.T) {
	job := tt.New(2, 10)
	for _, thread := range job {
		thread.Call("MPI_Win_lock", 1, 3) // on no known window
		thread.Call("MPI_Win_lock", 3, 4)
		thread.Call("MPI_Recv", 5, 6, tt.Receives(event.OutsidePeer, 0, 8))
		thread.Call("MPI_Recv", 7, 8, tt.Receives(event.NoPeer, 0, 0))
	}
	r := replayed(t, job)
	same(t, []profile.Unmodelled{
		{Call: "MPI_Win_lock", Reason: oneSided, Count: 4, Time: 6},
		{Call: "MPI_Recv", Reason: foreignPeer, Count: 2, Time: 2},
	}, r.Unmodelled)
	near(t, "ideal runtime", r.Ideal.Number, 9, 1e-6)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "6 calls") || !strings.Contains(r.Warnings[0], "MPI_Win_lock") {
		t.Errorf("got warnings %q", r.Warnings)
	}
}

func TestAReplayThatLeavesSomethingUnmatchedIsNotComplete(t *testing.T) {
	for name, test := range map[string]struct {
		make func(a, b *tt.Thread)
		want string
	}{
		"a send":    {func(a, _ *tt.Thread) { a.Call("MPI_Send", 1, 2, tt.Sends(1, 0, 8, 0)) }, "one side of 1 message"},
		"a receive": {func(a, _ *tt.Thread) { a.Call("MPI_Recv", 1, 2, tt.Receives(1, 0, 8)) }, "one side of 1 message"},
		"sides that disagree": {func(a, b *tt.Thread) {
			a.Call("MPI_Send", 1, 2, tt.Sends(1, 0, 8, 0))
			b.Call("MPI_Recv", 1, 2, tt.Receives(0, 1, 8))
		}, "one side of 1 message"},
		"a collective": {func(a, b *tt.Thread) { barrier(a, 1, 2); barrier(b, 1, 2); barrier(a, 3, 4) }, "1 collective"},
	} {
		t.Run(name, func(t *testing.T) {
			job := tt.New(2, 10)
			test.make(job[0], job[1])
			folder, summary := job.Write(t)
			r, err := Run(folder, summary)
			if err != nil || r.Ideal.Known || !strings.Contains(r.Ideal.Reason, test.want) || !slices.Contains(r.Warnings, r.Ideal.Reason) {
				t.Fatalf("got %+v, %v", r, err)
			}
			if _, err := Predict(folder, summary, r, Machine{Speed: 1}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("a prediction gave %v", err)
			}
		})
	}
}

// The second thread's call starts before the first one's request is completed, and ends with the same number.
func TestThreadsThatReuseARequestsNumberKeepTheirMessages(t *testing.T) {
	for name, byAThird := range map[string]bool{"completed by its own thread": false, "completed by a third": true} {
		t.Run(name, func(t *testing.T) {
			job := tt.New(2, 10)
			first, second := job[0], job[0].Spawn()
			first.Call("MPI_Irecv", 1, 1, tt.Posts(1, 1, 5))
			second.Call("MPI_Irecv", 2, 5, tt.Posts(1, 2, 5))
			if byAThird {
				first = job[0].Spawn()
			}
			first.At(1).Call("MPI_Wait", 3, 4, tt.Settles(1, 1, 8, 5))
			second.At(2).Call("MPI_Wait", 5, 9, tt.Settles(1, 2, 8, 5))
			job[1].Call("MPI_Send", 3.5, 3.5, tt.Sends(0, 1, 8, 0))
			job[1].Call("MPI_Send", 8, 8, tt.Sends(0, 2, 8, 0))
			r := replayed(t, job)
			same(t, int64(2), r.Messages)
			near(t, "the first wait", r.Sites[tt.Site(1, "MPI_Wait")].LateSender, 0.5, 1e-6)
			near(t, "the second wait", r.Sites[tt.Site(2, "MPI_Wait")].LateSender, 3, 1e-6)
		})
	}
}

func TestAFlawedTraceGivesNoIdealRuntime(t *testing.T) {
	change := func(edit func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, edit(data), 0o600)
		}
	}
	for name, test := range map[string]struct {
		spoil func(path string) error
		want  string
	}{
		"missing":   {os.Remove, "lacks rank 1"},
		"empty":     {change(func([]byte) []byte { return nil }), "not a goipm journal"},
		"truncated": {change(func(data []byte) []byte { return data[:len(data)/2] }), "1.journal is damaged"},
		"flipped":   {change(func(data []byte) []byte { data[len(data)/2] ^= 1; return data }), "checksum"},
		"newer":     {change(func(data []byte) []byte { data[len(journal.Magic)]++; return data }), "use a newer goipm"},
		"renamed":   {func(path string) error { return os.Rename(filepath.Join(filepath.Dir(path), "2.journal"), path) }, "of rank 2"},
	} {
		t.Run(name, func(t *testing.T) {
			folder, summary := turns(3, 2*event.Batch).Write(t)
			if err := test.spoil(filepath.Join(folder, "1.journal")); err != nil {
				t.Fatal(err)
			}
			r, err := Run(folder, summary)
			if err != nil {
				t.Fatal(err)
			}
			if r.Ideal.Known || !strings.Contains(r.Ideal.Reason, test.want) || r.Calls == 0 {
				t.Errorf("got %+v after %d calls, want a reason with %q", r.Ideal, r.Calls, test.want)
			}
			if _, err := Predict(folder, summary, r, Machine{Speed: 1}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("a prediction gave %v", err)
			}
		})
	}
}

func TestTheTraceOfAnotherRunIsRefused(t *testing.T) {
	folder, summary := turns(2, 1).Write(t)
	summary.Job.Cookie = "abc"
	if _, err := Run(folder, summary); err == nil || !strings.Contains(err.Error(), "another run") {
		t.Errorf("got %v", err)
	}
}
