package analysis

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/profile/profiletest"
	sim "goipm/report/waits/waitstest"
)

func TestAnalysisIsTheSameEachTime(t *testing.T) {
	s := sim.Run(40, sim.Memory(), sim.Halo(10, 64<<20, func(p *sim.Process, _ int) float64 { return 50 * sim.Millisecond * p.Random.Float64() })).Summary()
	first := Analyse(s, nil)
	if len(first.Findings) < 2 {
		t.Fatalf("got %+v, want waiting and transfer", first.Findings)
	}
	for range 5 {
		if diff := cmp.Diff(first, Analyse(s, nil)); diff != "" {
			t.Fatal(diff)
		}
	}
}

func BenchmarkAnalyse65536Ranks(b *testing.B) {
	s, _ := profiletest.StencilJob(65536)
	for b.Loop() {
		Analyse(s, nil)
	}
}
