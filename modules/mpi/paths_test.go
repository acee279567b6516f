package mpi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/hashtable"
	"goipm/internal/fold"
	"goipm/modules"
	"goipm/record/event"
	"goipm/report/profile"
)

// Sites are named ones here, and each one's index is its number.
const unnamed = 99

// frame puts a frame in the table, and returns the site that stands for it.
func (p *process) frame(place int, site, caller uint64) uint64 {
	if p.frames == nil {
		p.frames = p.state.AddFrames(32)
	}
	p.frames[place] = site | caller<<event.FrameSiteBits
	return event.FirstFrame + uint64(place)
}

func (p *process) addAt(site uint64, name string, role, flow uint8, peer int32, bytes uint64) {
	if p.thread.Used == event.Batch-1 {
		p.drain()
	}
	p.add(name, role, flow, peer, bytes)
	p.thread.Events[p.thread.Used-1].Site = site
}

func (p *process) collectPaths() (rank *profile.Rank, calls map[string]int64) {
	rank, calls = &profile.Rank{Wall: 1e12, Regions: []profile.Region{{Name: profile.NoRegion, Wall: 1e12}}}, map[string]int64{}
	(&Module{}).Collect(&modules.Collection{State: p.state, Rank: rank, End: p.now, Site: func(site uint64) int { return int(site % unnamed) }})
	for _, e := range rank.Entries {
		sites, cut := rank.AppendPath(nil, e.Site, e.Path)
		calls[fmt.Sprint(sites, cut)] += e.Count
	}
	return rank, calls
}

func TestAPathEndsBelowWhatCannotBeNamed(t *testing.T) {
	p := newProcess(t)
	main := p.frame(0, 3, 0)
	for _, site := range []uint64{
		p.frame(2, 1, p.frame(1, 2, main)),
		p.frame(4, 1, p.frame(3, 2, event.Cut)),
		p.frame(7, 1, p.frame(6, 4, p.frame(5, unnamed, main))),
		main,
		p.frame(8, unnamed, main),
		p.frame(9, 5, event.FirstFrame+100), // a copy of the state may lack a frame
	} {
		p.addAt(site, "MPI_Barrier", event.Call, event.NoFlow, event.NoPeer, 0)
	}
	want := map[string]int64{"[1 2 3] false": 1, "[1 2] true": 1, "[1 4] true": 1, "[3] false": 1, "[0] true": 1, "[5] true": 1}
	if _, calls := p.collectPaths(); !cmp.Equal(calls, want) {
		t.Errorf("got %v, want %v", calls, want)
	}
}

func TestFramesInACircleEnd(t *testing.T) {
	p := newProcess(t)
	p.addAt(p.frame(0, 1, event.FirstFrame), "MPI_Barrier", event.Call, event.NoFlow, event.NoPeer, 0)
	if rank, _ := p.collectPaths(); len(rank.Callers) > profile.MaxPathDepth {
		t.Errorf("got %d callers", len(rank.Callers))
	}
}

func TestCondensingKeepsThePathsThatTookLongest(t *testing.T) {
	p := newProcess(t)
	for caller := range 10 {
		path := p.frame(2*caller+1, 1, p.frame(2*caller, uint64(10+caller), 0))
		for i := range 2 * (1 + caller) {
			p.addAt(path, "MPI_Send", event.Call, event.Sends, int32(i%2), 8)
		}
	}
	fold.SetMostEntries(p.state, 6)
	want := map[string]int64{"[1 19] false": 20, "[1 18] false": 18, "[1] true": 72}
	rank, calls := p.collectPaths()
	if !cmp.Equal(calls, want) || !rank.PathsMerged || len(rank.Warnings) > 0 {
		t.Errorf("got %v, want %v; merged %v, with the warnings %q", calls, want, rank.PathsMerged, rank.Warnings)
	}
}

func TestCondensingKeepsSizesThatFitWithoutPaths(t *testing.T) {
	p := newProcess(t)
	for caller := range 10 {
		path := p.frame(2*caller+1, 1, p.frame(2*caller, uint64(10+caller), 0))
		p.addAt(path, "MPI_Send", event.Call, event.Sends, 1, 600)
		p.addAt(path, "MPI_Send", event.Call, event.Sends, 1, 700)
	}
	fold.SetMostEntries(p.state, 10)
	rank, calls := p.collectPaths()
	for _, e := range rank.Entries {
		if e.Size != 600 && e.Size != 700 {
			t.Errorf("got a size of %d", e.Size)
		}
	}
	if len(calls) != 5 || len(rank.Warnings) > 0 {
		t.Errorf("got %v and the warnings %q; want 4 paths and the site", calls, rank.Warnings)
	}
}

func TestAFullTableGivesUpPathsBeforePeers(t *testing.T) {
	const paths, peers = 400, 500
	p := newProcess(t)
	for caller := range paths {
		path := p.frame(2*caller+1, 1, p.frame(2*caller, uint64(100+caller), 0))
		for peer := range int32(peers) {
			p.addAt(path, "MPI_Irecv", event.Call, event.Posts, event.AnyPeer, 0)
			p.addAt(path, "MPI_Irecv", event.Settles, event.Receives, peer, 8)
		}
	}
	rank, _ := p.collectPaths()
	byPeer := map[int]int64{}
	for _, e := range rank.Entries {
		if e.Site == 1 && !e.Part {
			byPeer[e.Peer] += e.Bytes
		}
	}
	for peer := range peers {
		if byPeer[peer] != 8*paths {
			t.Fatalf("after %d signatures, got %d bytes from peer %d, want %d", hashtable.Capacity, byPeer[peer], peer, 8*paths)
		}
	}
	if said := strings.Join(rank.Warnings, ""); !strings.Contains(said, "too many distinct call paths") || strings.Contains(said, "never completed") {
		t.Errorf("got the warnings %q", rank.Warnings)
	}
}
