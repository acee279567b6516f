package waitstest

import (
	"iter"
	"math/rand/v2"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// Process is one simulated rank. Each call takes the line that it is made from.
type Process struct {
	Rank, Size int
	Random     *rand.Rand // the same on any network

	world         *world
	resume        func() (struct{}, bool)
	yield         func(struct{}) bool
	now, returned profile.Seconds
	posted        map[[3]int]int
	collectives   int
	entries       []profile.Entry // Site holds the line
	index         map[profile.Entry]int
}

// Request is a send or a receive that has been posted.
type Request struct {
	*meeting
	peer    int
	bytes   int64
	receive bool
}

func start(w *world, rank int, program Program) *Process {
	p := &Process{
		Rank: rank, Size: w.size, Random: rand.New(rand.NewPCG(uint64(rank), 7)),
		world: w, posted: map[[3]int]int{}, index: map[profile.Entry]int{},
	}
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		program(p)
	})
	return p
}

// Compute passes time outside MPI.
func (p *Process) Compute(seconds float64) { p.now += profile.Seconds(seconds) }

// Send is MPI_Send.
func (p *Process) Send(line, peer int, bytes int64) {
	p.call(profile.Entry{Call: "MPI_Send", Site: line, Peer: peer, Size: bytes, Flow: profile.Sends}, p.post(peer, bytes, false))
}

// Recv is MPI_Recv.
func (p *Process) Recv(line, peer int, bytes int64) {
	p.call(profile.Entry{Call: "MPI_Recv", Site: line, Peer: peer, Size: bytes, Flow: profile.Receives}, p.post(peer, bytes, true))
}

// Isend is MPI_Isend.
func (p *Process) Isend(line, peer int, bytes int64) Request {
	defer p.call(profile.Entry{Call: "MPI_Isend", Site: line, Peer: peer, Size: bytes, Flow: profile.Sends})
	return p.post(peer, bytes, false)
}

// Irecv is MPI_Irecv.
func (p *Process) Irecv(line, peer int, bytes int64) Request {
	defer p.call(profile.Entry{Call: "MPI_Irecv", Site: line, Peer: peer, Size: bytes, Flow: profile.Receives})
	return p.post(peer, bytes, true)
}

// Sendrecv is MPI_Sendrecv.
func (p *Process) Sendrecv(line, to, from int, bytes int64) {
	p.call(profile.Entry{Call: "MPI_Sendrecv", Site: line, Peer: to, Size: bytes, Flow: profile.Sends}, p.post(to, bytes, false), p.post(from, bytes, true))
	p.entry(profile.Entry{Call: "MPI_Sendrecv", Site: line, Peer: from, Size: bytes, Flow: profile.Receives, Part: true}).Count++
}

// Waitall is MPI_Waitall.
func (p *Process) Waitall(line int, requests ...Request) {
	key := profile.Entry{Call: "MPI_Waitall", Site: line, Peer: requests[0].peer, Flow: profile.AwaitsSend}
	for _, r := range requests {
		if r.receive {
			key.Flow, key.Size = profile.AwaitsReceive, key.Size+r.bytes
		}
		if r.peer != key.Peer {
			key.Peer = profile.ManyPeers
		}
	}
	if key.Flow == profile.AwaitsSend {
		key.Size = requests[0].bytes
	}
	p.call(key, requests...)
}

// Poll calls MPI_Test until a receive is complete, with nothing but the loop between the calls.
func (p *Process) Poll(line int, r Request) {
	const test, loop profile.Seconds = 80e-9, 20e-9
	_, end := p.await(r)
	if polls := int64((end - p.now) / (test + loop)); polls > 0 {
		key := profile.Entry{Call: "MPI_Test", Site: line, Peer: profile.NoPeer, Flow: profile.FindsNothing}
		p.record(key, p.now+test, 1)
		if polls > 1 {
			p.now += loop
			p.record(key, p.now+test, polls-1)
		}
	}
	p.call(profile.Entry{Call: "MPI_Test", Site: line, Peer: r.peer, Size: r.bytes, Flow: profile.AwaitsReceive}, r)
}

// Allreduce is MPI_Allreduce over all ranks.
func (p *Process) Allreduce(line int, bytes int64) {
	m := p.world.meeting(&p.world.collectives, p.collectives, p.Size, bytes)
	p.collectives++
	p.arrive(m)
	p.call(profile.Entry{Call: "MPI_Allreduce", Site: line, Peer: profile.NoPeer, Size: bytes, Flow: profile.Contributes}, Request{meeting: m, bytes: EagerLimit + 1})
}

// Stall is a call whose every rank is held up by the library, as in making connections.
func (p *Process) Stall(line int, seconds float64) {
	if p.world.network.Bandwidth > 0 {
		p.world.meeting(&p.world.collectives, p.collectives, p.Size, 8).cost = profile.Seconds(seconds)
	}
	p.Allreduce(line, 8)
}

func (p *Process) arrive(m *meeting) {
	m.absent--
	m.last = max(m.last, p.now)
	p.world.posts++
}

func (p *Process) post(peer int, bytes int64, receive bool) Request {
	channel, end := [2]int{p.Rank, peer}, 0
	if receive {
		channel, end = [2]int{peer, p.Rank}, 1
	}
	list, counter := p.world.channels[channel], [3]int{channel[0], channel[1], end}
	parties := 2
	if bytes <= EagerLimit {
		parties = 1
	}
	m := p.world.meeting(&list, p.posted[counter], parties, bytes)
	p.world.channels[channel] = list
	p.posted[counter]++
	if !receive || parties == 2 {
		p.arrive(m)
	}
	return Request{m, peer, bytes, receive}
}

// await returns when the last partner came, and when the requests were done.
func (p *Process) await(requests ...Request) (ready, end profile.Seconds) {
	ready, end = p.now, p.now+p.world.network.Latency/10
	for _, r := range requests {
		if r.receive || r.bytes > EagerLimit {
			for r.absent > 0 {
				p.yield(struct{}{})
			}
			ready, end = max(ready, r.last), max(end, r.last+r.cost)
		}
	}
	return ready, end
}

func (p *Process) call(key profile.Entry, requests ...Request) {
	ready, end := p.await(requests...)
	p.world.waited[key.Call] += ready - p.now
	p.record(key, end, 1)
}

// record enters a call from now until end, and its repeats.
func (p *Process) record(key profile.Entry, end profile.Seconds, times int64) {
	e, took, before, n := p.entry(key), end-p.now, p.now-p.returned, profile.Seconds(times)
	if e.Count == 0 {
		e.Min, e.BeforeMin = took, before
	}
	e.Count, e.Time, e.Before, e.BeforeSquares = e.Count+times, e.Time+n*took, e.Before+n*before, e.BeforeSquares+float64(n*before*before)
	e.Min, e.Max, e.BeforeMin, e.BeforeMax = min(e.Min, took), max(e.Max, took), min(e.BeforeMin, before), max(e.BeforeMax, before)
	p.now = end + (n-1)*(before+took)
	p.returned = p.now
}

func (p *Process) entry(key profile.Entry) *profile.Entry {
	i, known := p.index[key]
	if !known {
		i, p.entries = len(p.entries), append(p.entries, key)
		p.index[key] = i
	}
	return &p.entries[i]
}

func (p *Process) profile() *profile.Rank {
	r := profiletest.Rank(p.Rank, p.Size, p.now)
	for i := range p.entries {
		p.entries[i].Site = profiletest.Site(r, "main", p.entries[i].Site)
	}
	profiletest.Record(r, p.entries...)
	return r
}
