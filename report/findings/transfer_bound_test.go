package findings_test

import (
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	sim "goipm/report/waits/waitstest"
)

func TestOnlyLargeMessagesAreQuotedWithARate(t *testing.T) {
	exchange := func(bytes func(step int) int64) sim.Program {
		return sim.Steps(200, func(p *sim.Process, i int) { p.Sendrecv(30, p.Next(), p.Previous(), bytes(i)) })
	}
	for name, test := range map[string]struct {
		program sim.Program
		want    string
	}{
		"large":  {exchange(func(int) int64 { return 50e9 }), "at 4.65 GiB/s."},
		"medium": {exchange(func(int) int64 { return 2500 }), "2.44 KiB each, and took"},
		"mixed":  {exchange(func(i int) int64 { return 8 + 50e9*int64(i%2) }), "Most of it went to 200 of its 400 calls"},
	} {
		found := analysis.Analyse(sim.Run(2, sim.Network{Latency: 5e-3, Bandwidth: 5e9}, test.program).Summary(), nil).Findings
		i := slices.IndexFunc(found, func(f findings.Finding) bool { return f.Kind == "transfer_bound" })
		if i < 0 || !strings.Contains(found[i].Evidence, test.want) || strings.Contains(found[i].Evidence, "/s") != (name == "large") {
			t.Errorf("%s: got %+v, want %q", name, found, test.want)
		}
	}
}

func TestAFewLargeWaitsAreNotAveragedWithManySmallOnes(t *testing.T) {
	program := sim.Steps(400, func(p *sim.Process, i int) {
		bytes := int64(8)
		if i == 0 {
			bytes = 4 << 20
		}
		p.Waitall(3, p.Irecv(1, p.Previous(), bytes), p.Isend(2, p.Next(), bytes))
	})
	found := analysis.Analyse(sim.Run(2, sim.Network{Latency: 1e-6, Bandwidth: 1e6}, program).Summary(), nil).Findings
	if len(found) == 0 || !strings.Contains(found[0].Evidence, "Most of it went to 2 of its 800 calls") {
		t.Errorf("got %+v", found)
	}
}
