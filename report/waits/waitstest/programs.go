package waitstest

// Millisecond is in seconds.
const Millisecond = 1e-3

// Memory is a host's shared memory, on which calls of one size differ by up to half.
func Memory() Network { return Network{Latency: 0.5e-6, Bandwidth: 5e9, Noise: 0.5} }

// Steps returns the program that repeats a step.
func Steps(n int, step func(p *Process, i int)) Program {
	return func(p *Process) {
		for i := range n {
			step(p, i)
		}
	}
}

// Next is the rank's right neighbour in a ring.
func (p *Process) Next() int { return (p.Rank + 1) % p.Size }

// Previous is the rank's left neighbour in a ring.
func (p *Process) Previous() int { return (p.Rank + p.Size - 1) % p.Size }

// Synchronised computes for a time that depends on the rank and the step, before each MPI_Allreduce.
func Synchronised(milliseconds func(p *Process, i int) float64) Program {
	return Steps(48, func(p *Process, i int) {
		p.Compute(milliseconds(p, i) * Millisecond)
		p.Allreduce(10, 8)
	})
}

// Alternating makes one rank after the other twice as slow as the rest.
func Alternating(p *Process, i int) float64 {
	if i%p.Size == p.Rank {
		return 20
	}
	return 10
}

// Pipeline passes a token round a ring. Only the rank that has it computes.
func Pipeline(seconds float64, bytes int64) Program {
	return Steps(48, func(p *Process, i int) {
		if i%p.Size == p.Rank {
			p.Compute(seconds)
			p.Send(20, p.Next(), bytes)
		} else if i%p.Size == p.Previous() {
			p.Recv(21, p.Previous(), bytes)
		}
	})
}

// Halo computes, and then exchanges messages with both neighbours without blocking.
func Halo(steps int, bytes int64, seconds func(p *Process, i int) float64) Program {
	return Steps(steps, func(p *Process, i int) {
		p.Compute(seconds(p, i))
		p.Waitall(34, p.Irecv(30, p.Previous(), bytes), p.Irecv(31, p.Next(), bytes), p.Isend(32, p.Next(), bytes), p.Isend(33, p.Previous(), bytes))
	})
}

// Always is the same computing in every step of every rank.
func Always(time float64) func(*Process, int) float64 {
	return func(*Process, int) float64 { return time }
}

// LateReceiver has each of two ranks in turn send a large message to the other, which first computes.
func LateReceiver() Program {
	return Steps(48, func(p *Process, i int) {
		if i%2 == p.Rank {
			p.Send(40, p.Next(), 1<<16)
		} else {
			p.Compute(20 * Millisecond)
			p.Recv(41, p.Next(), 1<<16)
		}
	})
}

// PollingPipeline is Pipeline on two ranks, with a loop over MPI_Test for the receive.
func PollingPipeline() Program {
	return Steps(48, func(p *Process, i int) {
		if i%2 == p.Rank {
			p.Compute(20 * Millisecond)
			p.Send(50, p.Next(), 8)
		} else {
			p.Poll(52, p.Irecv(51, p.Next(), 8))
		}
	})
}
