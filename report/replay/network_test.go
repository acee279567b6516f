package replay

import (
	"math/rand/v2"
	"testing"

	"goipm/record/event"
	tt "goipm/report/replay/trace/tracetest"
)

// batch is so many calls of MPI_Waitall, each for some messages of one size.
type batch struct {
	calls, messages int
	bytes           uint64
}

// disturbed runs them on a network with the given figures, where one call in twenty loses its CPU for 4 ms.
func disturbed(latency, bandwidth float64, batches []batch) tt.Job {
	random, job, now := rand.New(rand.NewPCG(5, 6)), tt.New(2, 0), 0.0
	for _, b := range batches {
		for range b.calls {
			var settled []event.Event
			for i := range uint32(b.messages) {
				job[0].Call("MPI_Irecv", now, now, tt.Posts(1, 0, i+1))
				job[1].Call("MPI_Send", now, now, tt.Sends(0, 0, b.bytes, 0))
				settled = append(settled, tt.Settles(1, 0, b.bytes, i+1))
			}
			end := now + float64(b.messages)*(latency+float64(b.bytes)/bandwidth)
			if random.IntN(20) == 0 {
				end += 4e-3
			}
			job[0].Call("MPI_Waitall", now, end, settled...)
			now = end
		}
	}
	job[0].EndAt(now)
	job[1].EndAt(now)
	return job
}

func TestTheFitHasOnlyTheFiguresThatTheRunShows(t *testing.T) {
	const bandwidth = 12e9
	for _, test := range []struct {
		name                     string
		latency                  float64
		batches                  []batch
		hasLatency, hasBandwidth bool
	}{
		{"small and large messages", 1e-6, []batch{{2000, 1, 8}, {500, 1, 6000}, {100, 1, 1 << 20}}, true, true},
		{"small and medium ones", 1e-6, []batch{{2000, 1, 8}, {2000, 1, 6000}}, true, false},
		{"many small ones in a call", 1e-6, []batch{{2000, 1, 8}, {50, 200, 2000}}, true, false},
		{"a large one at the start", 1e-6, []batch{{1, 1, 100_000}, {2000, 1, 8}}, true, false},
		{"large ones that cost mostly latency", 100e-6, []batch{{2000, 1, 8}, {200, 1, 64 << 10}}, true, false},
		{"those alone", 100e-6, []batch{{200, 1, 64 << 10}}, false, false},
		{"huge ones alone", 1e-6, []batch{{100, 1, 16 << 20}}, false, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			n := replayed(t, disturbed(test.latency, bandwidth, test.batches)).Network
			if n.Latency.Known != test.hasLatency || n.PerByte.Known != test.hasBandwidth {
				t.Fatalf("got %+v", n)
			}
			if test.hasLatency {
				near(t, "latency", n.Latency.Number, test.latency, test.latency/100)
			}
			if test.hasBandwidth {
				near(t, "bandwidth", n.Bandwidth().Number, bandwidth, bandwidth/100)
			}
		})
	}
}

func TestLargeMessagesThatWereFarSlowerThanMediumOnesGiveNoBandwidth(t *testing.T) {
	job := disturbed(1e-6, 12e9, []batch{{100, 1, 8}, {200, 1, 16 << 10}})
	for i := range 4 { // as when each touches new pages
		start := 1 + float64(i)*0.01
		job[1].Call("MPI_Send", start, start+0.01, tt.Sends(0, 0, large, 0))
		job[0].Call("MPI_Recv", start, start+0.01, tt.Receives(1, 0, large))
	}
	job[0].EndAt(2)
	job[1].EndAt(2)
	if n := replayed(t, job).Network; n.PerByte.Known {
		t.Errorf("got %+v", n.Bandwidth())
	}
}
