package findings_test

import (
	"bytes"
	"slices"
	"testing"

	"goipm/internal/fold"
	"goipm/report/analysis"
	"goipm/report/profile"
	sim "goipm/report/waits/waitstest"
	"goipm/report/xmllog"
)

func TestNoAdviceRestsOnSizesThatWereMerged(t *testing.T) {
	const limit = 4500
	// The ranks compute alike, and exchange up to 16 MB: all of their time in MPI is transfer.
	exchange := func(seconds float64) sim.Program {
		return sim.Steps(25*8, func(p *sim.Process, i int) {
			p.Compute(seconds * float64(1+i%2))
			p.Waitall(34, p.Irecv(30, p.Previous(), 1<<(i%25)), p.Isend(32, p.Next(), 1<<(i%25)))
		})
	}
	folded := func(r *profile.Rank) {
		log := xmllog.AppendRank(xmllog.AppendHeader(nil, &r.Job), fold.Rank(r, limit), false)
		read, err := xmllog.NewReader(bytes.NewReader(log)).Next()
		if err != nil || read.MixedSizes == 0 {
			t.Fatalf("no sizes were merged: %v in\n%s", err, log)
		}
		*r = *read
	}
	for _, c := range []struct {
		name    string
		summary *profile.Summary
		split   bool
		want    []string
	}{
		{"whole", run(4, exchange(1e-4)), true, []string{"transfer_bound"}},
		{"folded", run(4, exchange(1e-4), folded), false, []string{"communication"}},
		{"folded, with little time in MPI", run(4, exchange(1e-1), folded), true, nil},
	} {
		report := analysis.Analyse(c.summary, nil)
		var got []string
		for _, f := range report.Findings {
			got = append(got, f.Kind)
		}
		if !slices.Equal(got, c.want) || report.Split.Ideal.Known != c.split || len(report.Split.Sites) > 0 != c.split {
			t.Errorf("%s: got %v, and an ideal time of %+v; want %v", c.name, got, report.Split.Ideal, c.want)
		}
	}
}
