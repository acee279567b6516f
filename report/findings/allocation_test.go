package findings_test

import (
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/profile"
)

func TestTooLargeARequestIsNamedAfterTheLosses(t *testing.T) {
	report := analysis.Analyse(run(2, slow(1, 1), func(r *profile.Rank) {
		r.User, r.PeakMemory, r.HostCPUs = r.Wall, 1<<30, 64
		r.Allocation = &profile.Allocation{Scheduler: profile.Slurm, Hosts: 1, Cores: 8, HostCores: 8, TaskCores: 4, Memory: 64 << 30}
	}), nil)
	found := report.Findings
	if len(found) != 3 || found[0].Kind != "load_imbalance" || found[1].Kind != "idle_cores" || found[2].Kind != "unused_memory" {
		t.Fatalf("got %+v", found)
	}
	// 6 cores for about 2 s
	if want := "--ntasks=2 --cpus-per-task=1 --mem=3584M, which saves 0.003"; !strings.Contains(found[1].Advice, want) {
		t.Errorf("got %q, want %q", found[1].Advice, want)
	}
	if verdict := report.Verdict(); !strings.Contains(verdict, "is load imbalance") || !strings.Contains(verdict, "given 8 cores and needs 2") {
		t.Errorf("the verdict is %q", verdict)
	}
}
