package replay

import (
	"math"
	"testing"

	"goipm/record/event"
	"goipm/report/profile"
	tt "goipm/report/replay/trace/tracetest"
)

// poll makes empty polls from start to end, one in each period, which take a quarter of it.
func poll(thread *tt.Thread, name string, start, end, period float64) {
	for i := range int(math.Round((end - start) / period)) {
		at := start + float64(i)*period
		thread.Call(name, at, at+period/4, tt.FindsNothing())
	}
}

// Each case runs for 10 s on 2 ranks, and checks the function called at line 1.
func TestWhatAnEmptyPollIs(t *testing.T) {
	for _, test := range []struct {
		name, call string
		make       func(a, b *tt.Thread)
		want       profile.WaitStates
		ideal      float64
	}{
		{"waiting until the send and transfer after it, whatever work lies between", "MPI_Test", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			poll(a.At(1), "MPI_Test", 0, 8, 1)
			a.Call("MPI_Test", 8, 8, tt.Settles(1, 7, large, 1))
			b.Call("MPI_Send", 2, 8, tt.Sends(0, 7, large, 0))
		}, profile.WaitStates{LateSender: 0.5, Transfer: 1.5, Cause: causedBy{1: 0.5}}, 8},
		{"the same for more polls than are kept", "MPI_Test", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			poll(a.At(1), "MPI_Test", 0, 8, 1e-3)
			a.Call("MPI_Test", 8, 8, tt.Settles(1, 7, large, 1))
			b.Call("MPI_Send", 2, 8, tt.Sends(0, 7, large, 0))
		}, profile.WaitStates{LateSender: 0.5, Transfer: 1.5, Cause: causedBy{1: 0.5}}, 8},
		{"polls for a message that never comes keep their time", "MPI_Iprobe", func(a, _ *tt.Thread) {
			poll(a.At(1), "MPI_Iprobe", 0, 8, 1)
		}, profile.WaitStates{LateSender: 2, Polling: 2}, 10},
		{"so does work that is as brief as a loop", "MPI_Iprobe", func(a, _ *tt.Thread) {
			poll(a.At(1), "MPI_Iprobe", 0, 0.004, 4e-7)
			a.Call("MPI_Type_commit", 1, 1)
		}, profile.WaitStates{LateSender: 0.001, Polling: 0.001}, 10},
		{"another site's success does not make them its transfer", "MPI_Iprobe", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			poll(a.At(1), "MPI_Iprobe", 0, 8, 1)
			a.At(2).Call("MPI_Test", 8, 8, tt.FindsNothing())
			a.Call("MPI_Test", 8, 8, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 0, 0, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 2, Polling: 2}, 10},
		{"a wait that follows tells for whom they waited", "MPI_Test", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			poll(a.At(1), "MPI_Test", 0, 8, 1)
			a.Call("MPI_Wait", 8, 8, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 2, 2, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 2, Polling: 1.5, Cause: causedBy{1: 0.5}}, 10},
		{"long polls move a large message that is under way", "MPI_Test", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			poll(a.At(1), "MPI_Test", 0, 8, 1)
			a.Call("MPI_Type_commit", 8, 8)
			a.Call("MPI_Wait", 8, 8, tt.Settles(1, 7, large, 1))
			poll(a, "MPI_Test", 8, 10, 1)
			b.Call("MPI_Send", 2, 8, tt.Sends(0, 7, large, 0))
		}, profile.WaitStates{LateSender: 1, Polling: 1, Transfer: 1.5}, 8.5},
		{"a test of a request that is done does not end the loop", "MPI_Test", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			for i := range 4 {
				a.At(1).Call("MPI_Test", float64(i), float64(i+1), tt.FindsNothing())
				a.Call("MPI_Test", float64(i+1), float64(i+1), event.Event{Peer: event.NoPeer})
			}
			a.Call("MPI_Test", 4, 4, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 3, 4, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 3, Transfer: 1, Cause: causedBy{1: 3}}, 9},
		{"a look at a send waits for its receiver, and leaves the request", "MPI_Request_get_status", func(a, b *tt.Thread) {
			a.Call("MPI_Issend", 0, 0, tt.Sends(1, 7, 8, 1))
			a.At(1).Call("MPI_Request_get_status", 0, 4, tt.FindsNothing())
			a.Call("MPI_Request_get_status", 4, 4, tt.Completes(1))
			a.Call("MPI_Wait", 4, 4, tt.Completes(1))
			b.Call("MPI_Recv", 3, 4, tt.Receives(0, 7, 8))
		}, profile.WaitStates{LateReceiver: 3, Transfer: 1, Cause: causedBy{1: 3}}, 9},
		{"polls whose answer the journal lacks are waiting", "MPI_Request_get_status_all", func(a, b *tt.Thread) {
			a.Call("MPI_Irecv", 0, 0, tt.Posts(1, 7, 1))
			a.At(1).Call("MPI_Request_get_status_all", 0, 2)
			a.Call("MPI_Request_get_status_all", 2, 4)
			a.Call("MPI_Wait", 4, 4, tt.Settles(1, 7, 8, 1))
			b.Call("MPI_Send", 4, 4, tt.Sends(0, 7, 8, 0))
		}, profile.WaitStates{LateSender: 4, Cause: causedBy{1: 4}}, 10},
	} {
		t.Run(test.name, func(t *testing.T) {
			job := tt.New(2, 10)
			test.make(job[0], job[1])
			if job[1].Idle() {
				job[1].EndAt(0)
			}
			r := replayed(t, job)
			got := r.Sites[tt.Site(1, test.call)]
			for _, part := range [][2]profile.Seconds{
				{got.LateSender, test.want.LateSender}, {got.LateReceiver, test.want.LateReceiver}, {got.Transfer, test.want.Transfer},
				{got.Polling, test.want.Polling}, {got.Cause[1], test.want.Cause[1]}, {r.Total().Unmodelled, 0},
			} {
				if math.Abs(float64(part[0]-part[1])) > float64(part[1])/1000+1e-9 {
					t.Fatalf("got %+v, want %+v", got, test.want)
				}
			}
			near(t, "ideal runtime", r.Ideal.Number, test.ideal, 1e-6)
			near(t, "critical path", r.Path.Length(), 10, 1e-6)
			folder, summary := job.Write(t)
			unchanged, _ := predicted(t, folder, summary, Machine{Speed: 1})
			near(t, "runtime on the same machine", unchanged.Predicted, 10, 1e-3)
		})
	}
}
