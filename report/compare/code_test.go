package compare_test

import (
	"strings"
	"testing"

	"goipm/report/compare"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// code computes in forces and refine, and waits in a wrapper that each of some routines calls. shift moves all its lines.
func code(shift int, forces, refine profile.Seconds, waits map[string]profile.Seconds) []*compare.Run {
	r := profiletest.Rank(0, 1, forces+refine)
	r.Samples = &profile.Samples{Rate: 100, Stacks: []profile.Stack{
		{Sites: []int{profiletest.Site(r, "forces", 10+shift)}, Count: int64(100 * forces), Time: forces},
		{Sites: []int{profiletest.Site(r, "refine", 20+shift)}, Count: int64(100 * refine), Time: refine},
		{Sites: []int{profiletest.Site(r, "spin", 30+shift)}, Call: "MPI_Allreduce", Count: int64(100 * refine), Time: refine},
	}}
	for name, time := range waits {
		path := profiletest.Path(r, profiletest.Site(r, name, 40+len(name)+shift))
		profiletest.Record(r, profile.Entry{Call: "MPI_Allreduce", Site: profiletest.Site(r, "global_sum", 1+shift), Path: path, Peer: profile.NoPeer, Count: 10, Time: time})
		r.Wall += time
	}
	return side(r)
}

func TestTheRoutineAndThePathThatGrewAreNamedAcrossBuilds(t *testing.T) {
	c := compared(t, code(0, 20, 1, map[string]profile.Seconds{"residual": 1, "dt": 1}), code(100, 21, 3, map[string]profile.Seconds{"residual": 2, "dt": 1}))
	if want := "The average rank spent 2.00 s more in refine, and 1.00 s more in MPI_Allreduce from residual -> global_sum."; !strings.HasSuffix(c.Verdict(), want) {
		t.Errorf("got %q, want it to end with %q", c.Verdict(), want)
	}
	if got := row(t, c, compare.Routine, "forces"); got.Certainty != compare.Noise {
		t.Errorf("2,100 samples against 2,000 are more than noise: %+v", got)
	}
	if got := row(t, c, compare.Path, "dt -> global_sum"); got.Certainty != compare.Same {
		t.Errorf("got %+v", got)
	}
	for _, row := range c.Rows {
		if row.Name == "spin" {
			t.Errorf("samples inside MPI are a routine: %+v", row)
		}
	}
}

func TestARunWithoutSamplesIsNoGain(t *testing.T) {
	c := compared(t, code(0, 20, 1, nil), lasting(10))
	for _, row := range c.Rows {
		if row.Kind == compare.Routine || row.Kind == compare.Path {
			t.Errorf("got %+v", row)
		}
	}
}
