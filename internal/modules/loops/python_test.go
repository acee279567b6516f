package loops

import (
	"strconv"
	"strings"
	"testing"

	"goipm/record/event"
	"goipm/record/mpicall"
)

// atLine makes calls at the last line of Python in a path. A * follows the name of one whose datatype is MPI_BYTE,
// and a peer other than 0 follows a colon.
func (p *program) atLine(path, calls string, tag int) {
	const integer, bytes = 3, 1 // classes of datatypes
	for line := range strings.SplitSeq(path, "/") {
		if p.addresses[line] == 0 {
			p.addresses[line] = uint64(len(p.addresses) + 1)
		}
	}
	for call := range strings.FieldsSeq(calls) {
		call, number, _ := strings.Cut(call, ":")
		peer, _ := strconv.Atoi(number)
		name, isBytes := strings.CutSuffix(call, "*")
		id, known := mpicall.Find("MPI_" + name)
		if !known {
			panic(name)
		}
		p.now += 600
		p.add(event.Event{
			Start: p.now - 500, End: p.now, Site: p.site(path), Call: uint16(id),
			Datatype: map[bool]uint8{false: integer, true: bytes}[isBytes], Peer: int32(peer), Tag: int32(tag),
		})
	}
}

// A batch may end within a method, and the last is counted from the state alone, as after a kill.
func TestALineOfPythonHasOneVisitForEachMethod(t *testing.T) {
	const setUp = "Comm_create_keyval Comm_create_keyval Comm_dup "
	for name, c := range map[string]struct{ first, odd, even string }{
		"bcast":                      {"Comm_create_keyval Bcast Bcast*", "Bcast Bcast*", "Bcast Bcast*"},
		"gather":                     {"Gather Gatherv*", "Gather Gatherv*", "Gather Gatherv*"},
		"allreduce on a leaf":        {setUp + "Send Send* Bcast Bcast*", "Send Send* Bcast Bcast*", "Send Send* Bcast Bcast*"},
		"a header and its bytes":     {"Send Send*", "Send Send*", "Send Send*"},
		"sendrecv":                   {"Isend* Mprobe Mrecv* Wait", "Isend* Mprobe Mrecv* Wait", "Isend* Mprobe Mrecv* Wait"},
		"Bcast of a buffer":          {"Bcast*", "Bcast*", "Bcast*"},
		"sends and receives in turn": {"Send*", "Recv*", "Send*"},
		"another method at first":    {"Bcast", "Allreduce", "Allreduce"},
		"Split":                      {"Comm_split", "Comm_split", "Comm_split"},
		"Dup and Free":               {"Comm_dup Comm_free", "Comm_dup Comm_free", "Comm_dup Comm_free"},
	} {
		for _, batch := range []uint32{1, 7, event.Batch} {
			p := newProgram(32, batch)
			for step := range 3000 {
				calls := []string{c.even, c.odd}[step%2]
				if p.work(ms); step == 0 {
					calls = c.first
				}
				p.atLine("main/line", calls, 0)
			}
			if loops := p.loops(); counted(loops) != "3000" || loops.List[0].From > 1e-4 {
				t.Errorf("%s in batches of %d: got %+v, want 3000 iterations from the start", name, batch, loops.List)
			}
		}
	}
}

// Adding the objects between two rounds takes as long as the step's own computing.
func TestAllRoundsOfAReductionAreOneVisit(t *testing.T) {
	for name, rounds := range map[string]string{
		"reduce on the root":       "Recv:1 Recv*:1, Recv:2 Recv*:2, Recv:4 Recv*:4",
		"reduce on a leaf":         "Send:2 Send*:2, Send:1 Send*:1",
		"reduce to another root":   "Recv:1 Recv*:1, Send:1 Send*:1",
		"allreduce":                "Send Send*, Recv:3 Recv*:3, Bcast Bcast*",
		"scan":                     "Sendrecv:1 Sendrecv*:1, Sendrecv:2 Sendrecv*:2",
		"allreduce between groups": "Recv:1 Recv*:1, Sendrecv:2 Sendrecv*:2, Bcast Bcast*",
	} {
		for _, batch := range []uint32{1, 7, event.Batch} {
			p := newProgram(32, batch)
			p.atLine("main/line", "Comm_dup", 0)
			for step := range 3001 {
				for round := range strings.SplitSeq(rounds, ",") {
					p.work(ms)
					p.atLine("main/line", round, step)
				}
			}
			if got := counted(p.loops()); got != "3001" {
				t.Errorf("%s in batches of %d: got %q, want 3001", name, batch, got)
			}
		}
	}
}

// As in step(comm.Dup()).
func TestALinesOwnCallEndsTheVisitToWhatItCalls(t *testing.T) {
	p := newProgram(32, event.Batch)
	for range 100 {
		p.atLine("main/line", "Comm_dup", 0)
		p.work(ms)
		p.atLine("main/line/step", "Allreduce", 0)
	}
	if got := counted(p.loops()); got != "100" {
		t.Errorf("got %q, want 100", got)
	}
}
