package replay

import (
	"testing"

	"goipm/record/event"
	"goipm/report/profile"
	tt "goipm/report/replay/trace/tracetest"
)

const someWindow = 7

func on(target int) event.Event { return event.Event{Comm: someWindow, Peer: int32(target)} }

func puts(target int, bytes uint64, request uint32) event.Event {
	return event.Event{Comm: someWindow, Peer: int32(target), Flow: event.Puts, Bytes: bytes, Request: request}
}

func locksWith(kind int32, target int) event.Event {
	return event.Event{Comm: someWindow, Peer: int32(target), Tag: kind}
}

func names(rank int, request uint32) event.Event {
	return event.Event{Role: event.Names, Peer: int32(rank), Request: request}
}

func TestEpochsLocksAndPartitionsAreDividedByCause(t *testing.T) {
	epoch := func(origin, target *tt.Thread, startEnds float64) {
		target.At(2).Call("MPI_Win_post", 3, 3, on(event.NoPeer), names(0, 0))
		origin.At(1).Call("MPI_Win_start", 1, startEnds, on(event.NoPeer), names(1, 0))
		origin.Call("MPI_Put", startEnds, startEnds, puts(1, 8, 0))
		origin.Call("MPI_Win_complete", startEnds, 5, on(event.NoPeer))
		target.Call("MPI_Win_wait", 4, 6, on(event.NoPeer))
	}
	rivals := func(first, second int32) func(a, b, c *tt.Thread) {
		return func(a, b, _ *tt.Thread) {
			b.Call("MPI_Win_lock", 1, 1, locksWith(first, 2))
			b.Call("MPI_Win_unlock", 4, 6, on(2))
			a.At(1).Call("MPI_Win_lock", 2, 6, locksWith(second, 2))
			a.Call("MPI_Win_unlock", 6, 6, on(2))
		}
	}
	waitsForLock := profile.WaitStates{LateReceiver: 2, Transfer: 2, Cause: causedBy{1: 2}}
	for _, test := range []timeCase{
		{"a start that waits for the post", "MPI_Win_start", func(a, b, _ *tt.Thread) { epoch(a, b, 4) },
			profile.WaitStates{LateReceiver: 2, Transfer: 1, Cause: causedBy{1: 2}}, 8},
		{"or leaves that to the complete", "MPI_Win_complete", func(a, b, _ *tt.Thread) { epoch(a, b, 1) },
			profile.WaitStates{LateReceiver: 2, Transfer: 2, Cause: causedBy{1: 2}}, 8},
		{"a target waits for its last origin", "MPI_Win_wait", func(a, b, c *tt.Thread) {
			a.Call("MPI_Win_post", 0, 0, on(event.NoPeer), names(1, 0), names(2, 0))
			a.At(1).Call("MPI_Win_wait", 1, 6, on(event.NoPeer))
			for at, origin := range map[float64]*tt.Thread{2: b, 5: c} {
				origin.Call("MPI_Win_start", 1, 1, on(event.NoPeer), names(0, 0))
				origin.Call("MPI_Win_complete", at, at+2, on(event.NoPeer))
			}
		}, profile.WaitStates{LateSender: 4, Transfer: 1, Cause: causedBy{2: 4}}, 9},
		{"an exclusive lock waits for a shared one", "MPI_Win_lock", rivals(event.SharedLock, event.ExclusiveLock), waitsForLock, 8},
		{"a shared lock waits for an exclusive one", "MPI_Win_lock", rivals(event.ExclusiveLock, event.SharedLock), waitsForLock, 8},
		{"locks whose kind the journal lacks", "MPI_Win_lock", rivals(0, 0), waitsForLock, 8},
		{"shared locks do not wait", "MPI_Win_lock", rivals(event.SharedLock, event.SharedLock), profile.WaitStates{Transfer: 4}, 8},
		{"a target outside MPI stalls a flush", "MPI_Win_flush_all", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Win_lock_all", 1, 1, on(event.NoPeer))
			a.Call("MPI_Put", 1, 1, puts(1, 8, 0))
			a.At(1).Call("MPI_Win_flush_all", 2, 8, on(event.NoPeer))
			b.Call("MPI_Type_commit", 7, 7.5)
			b.Call("MPI_Type_commit", 7.6, 8.1)
		}, profile.WaitStates{Transfer: 6, Stalled: 5}, 9},
		{"an operation with a request is transfer", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Rput", 1, 1, puts(1, large, 1))
			a.At(1).Call("MPI_Wait", 1, 4, tt.Completes(1))
			b.Call("MPI_Type_commit", 0, 5)
		}, profile.WaitStates{Transfer: 3}, 7},
		{"a partitioned message is sent with its last part", "MPI_Wait", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Start", 1, 1, tt.Posts(1, 7, 1))
			a.At(1).Call("MPI_Wait", 1, 6, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Start", 0, 0, tt.Sends(0, 7, 8, 1))
			b.Call("MPI_Pready", 2, 2, names(event.NoPeer, 1))
			b.Call("MPI_Pready", 5, 7, names(event.NoPeer, 1))
		}, profile.WaitStates{LateSender: 4, Transfer: 1, Cause: causedBy{1: 4}}, 9},
		{"detaching a buffer waits for the receiver", "MPI_Buffer_detach", func(a, b, _ *tt.Thread) {
			a.Call("MPI_Bsend", 1, 1, tt.Sends(1, 7, 8000, 0))
			a.At(1).Call("MPI_Buffer_detach", 1, 6)
			b.Call("MPI_Recv", 5, 7, tt.Receives(0, 7, 8000))
		}, profile.WaitStates{LateReceiver: 4, Transfer: 1, Cause: causedBy{1: 4}}, 9},
		{"the root's group of an intercommunicator takes no part", "MPI_Reduce", func(a, b, c *tt.Thread) {
			a.At(1).Call("MPI_Reduce", 1, 6, tt.Joins(9, 0, 0, 0))
			b.Call("MPI_Reduce", 2, 4, tt.Joins(9, 0, 8, 0))
			c.Call("MPI_Reduce", 5, 8, tt.Joins(9, event.NoPeer, 0, 0))
		}, profile.WaitStates{AtCollective: 1, Transfer: 4, Cause: causedBy{1: 1}}, 8},
	} {
		t.Run(test.name, test.check)
	}
}

func TestASlowerNetworkDelaysTheCallThatCompletesAnOperation(t *testing.T) {
	job := tt.New(2, 10)
	job[0].Call("MPI_Win_lock", 1, 1, locksWith(event.SharedLock, 1))
	job[0].Call("MPI_Put", 1, 1, puts(1, 3*large, 0))
	job[0].Call("MPI_Win_unlock", 1, 1, on(1))
	folder, summary := job.Write(t)
	p, _ := predicted(t, folder, summary, Machine{Latency: profile.Measured(0.5), Bandwidth: profile.Measured(large), Speed: 1})
	near(t, "runtime with a round trip and the bytes", p.Predicted, 14, 1e-6)
}

func TestWaitingInCollectiveIOFollowsTheLateRank(t *testing.T) {
	writes := event.Event{Comm: 9, Peer: event.NoPeer, Flow: event.WritesFile, Bytes: large}
	for name, test := range map[string]struct{ firstEnds, wait, ideal, path float64 }{
		"the first waits":         {7, 4, 7, 1},
		"the first does not wait": {3, 0, 10, 0},
	} {
		t.Run(name, func(t *testing.T) {
			job := tt.New(2, 10)
			job[0].Call("MPI_File_write_all", 1, test.firstEnds, writes)
			job[1].Call("MPI_Type_commit", 1, 4) // which an ideal MPI would spare it
			job[1].Call("MPI_File_write_all", 5, 7, writes)
			job[1].EndAt(9)
			r := replayed(t, job)
			near(t, "waiting", r.WaitInFiles, test.wait, 1e-6)
			near(t, "ideal runtime", r.Ideal.Number, test.ideal, 1e-6)
			near(t, "the critical path's rank at the start", float64(r.Path.Course[0]), test.path, 0)
			if len(r.Unmodelled) > 0 || r.Total().Wait() > 0 {
				t.Errorf("got %v and %+v", r.Unmodelled, r.Total())
			}
		})
	}
}

func TestARoughModelWarnsOnlyOfTheTimeInDoubt(t *testing.T) {
	for late, warnings := range map[float64]int{0: 0, 2: 1} {
		job := tt.New(2, 10)
		job[0].Call("MPI_Scan", 1, 5, tt.Joins(tt.World, event.NoPeer, 8, 0))
		job[1].Call("MPI_Scan", 1+late, 5, tt.Joins(tt.World, event.NoPeer, 8, 0))
		if r := replayed(t, job); len(r.Warnings) != warnings || len(r.Unmodelled) != 1 {
			t.Errorf("%g s late: got %q and %v", late, r.Warnings, r.Unmodelled)
		}
	}
}
