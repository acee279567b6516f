package loops

import (
	"strings"
	"testing"

	"goipm/record/event"
	"goipm/record/mpicall"
)

// atLine makes calls at the last line of Python in a path. A * follows the name of one whose datatype is MPI_BYTE.
func (p *program) atLine(path, calls string) {
	const integer, bytes = 3, 1 // classes of datatypes
	for line := range strings.SplitSeq(path, "/") {
		if p.addresses[line] == 0 {
			p.addresses[line] = uint64(len(p.addresses) + 1)
		}
	}
	for call := range strings.FieldsSeq(calls) {
		name, isBytes := strings.CutSuffix(call, "*")
		id, known := mpicall.Find("MPI_" + name)
		if !known {
			panic(name)
		}
		p.now += 600
		p.add(event.Event{Start: p.now - 500, End: p.now, Site: p.site(path), Call: uint16(id), Datatype: map[bool]uint8{false: integer, true: bytes}[isBytes]})
	}
}

// A batch may end within a method, and the last is counted from the state alone, as after a kill.
func TestALineOfPythonHasOneVisitForEachMethod(t *testing.T) {
	const setUp = "Comm_create_keyval Comm_create_keyval Comm_dup "
	for name, c := range map[string]struct{ first, odd, even string }{
		"bcast":                      {"Comm_create_keyval Bcast Bcast*", "Bcast Bcast*", "Bcast Bcast*"},
		"gather":                     {"Gather Gatherv*", "Gather Gatherv*", "Gather Gatherv*"},
		"allreduce on a leaf":        {setUp + "Send Send* Bcast Bcast*", "Send Send* Bcast Bcast*", "Send Send* Bcast Bcast*"},
		"reduce on the root":         {"Comm_dup Recv Recv* Recv Recv*", "Recv Recv* Recv Recv*", "Recv Recv* Recv Recv*"},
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
				p.atLine("main/line", calls)
			}
			if loops := p.loops(); counted(loops) != "3000" || loops.List[0].From > 1e-4 {
				t.Errorf("%s in batches of %d: got %+v, want 3000 iterations from the start", name, batch, loops.List)
			}
		}
	}
}

// As in step(comm.Dup()).
func TestALinesOwnCallEndsTheVisitToWhatItCalls(t *testing.T) {
	p := newProgram(32, event.Batch)
	for range 100 {
		p.atLine("main/line", "Comm_dup")
		p.work(ms)
		p.atLine("main/line/step", "Allreduce")
	}
	if got := counted(p.loops()); got != "100" {
		t.Errorf("got %q, want 100", got)
	}
}
