package analysis_test

import (
	"math"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// partOf returns the findings of the start of a run of 10 s, in which rank 1 works twice as long as rank 0. The whole run has one finding.
func partOf(length profile.Seconds, ofWhole findings.Finding) []findings.Finding {
	s, whole := &profile.Summary{}, &analysis.Report{Summary: &profile.Summary{}, Findings: []findings.Finding{ofWhole}}
	whole.POP.Runtime = 10
	for rank := range 2 {
		r := profiletest.Rank(rank, 2, length)
		r.MPI = length / 2 * profile.Seconds(1-rank)
		s.Add(r)
	}
	s.Part = &profile.Part{Span: profile.Span{To: length}}
	return analysis.OfPart(s, nil, whole).Findings
}

func TestOneStallOfManyGetsTheAdviceForStalls(t *testing.T) {
	stalls := findings.Finding{Kind: "recurring_stall", Ranks: profile.RanksOf(1), When: &profile.Span{To: 9}, Severity: 0.1, Advice: "Write less often."}
	if got := partOf(1, stalls); len(got) != 1 || got[0].Kind != stalls.Kind || got[0].Advice != stalls.Advice || got[0].Severity != 0.25 {
		t.Errorf("got %+v", got)
	}
	stalls.When.From = 5
	if got := partOf(1, stalls); len(got) != 1 || got[0].Kind != "load_imbalance" {
		t.Errorf("before the stalls: got %+v", got)
	}
}

func TestAPartDoesNotBlameTheCodeForWhatSlowsTheWholeRun(t *testing.T) {
	shared := findings.Finding{Kind: "shared_cpus", Phrase: "sharing CPUs", Pervasive: true, Severity: 0.3}
	if got := partOf(9, shared); len(got) != 1 || got[0].Kind != shared.Kind || !got[0].Estimate || math.Abs(got[0].Severity-2.0/9) > 1e-9 {
		t.Errorf("most of the run: got %+v", got)
	}
	if got := partOf(2, shared); len(got) != 1 || !strings.HasPrefix(got[0].Advice, "First rule out sharing CPUs") {
		t.Errorf("a little of it: got %+v", got)
	}
}

func TestAPartBorrowsThePlaceOnlyOfTheSameLoss(t *testing.T) {
	imbalance := findings.Finding{Kind: "load_imbalance", Ranks: profile.RanksOf(1), Severity: 0.25, Call: "MPI_Barrier"}
	if most, little := partOf(9, imbalance), partOf(2, imbalance); most[0].Call != imbalance.Call || little[0].Call != "" {
		t.Errorf("got %q and %q", most[0].Call, little[0].Call)
	}
}
