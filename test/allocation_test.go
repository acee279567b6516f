package test

import (
	"path/filepath"
	"strings"
	"testing"

	"goipm/test/harness"
)

type allocation struct {
	Hosts, Cores, Memory int64
	MemoryUsed           *int64 `json:"memory_used"`
	Step                 bool
	Suggestion           string
}

func allocationOf(t *testing.T, log string) *allocation {
	t.Helper()
	var report struct{ Allocation *allocation }
	harness.Parse(t, log).Decode(t, &report)
	return report.Allocation
}

func TestSlurmsWholeJobIsJudgedAndItsStepIsNot(t *testing.T) {
	run := underSlurm(t, `export LD_PRELOAD=$preload
		IPM_OUTFILE=whole salloc -J script -N 2 -n 2 -c 3 --mem=1 srun --mpi=pmi2 "$1"
		IPM_OUTFILE=step salloc -J script -n 8 srun --mpi=pmi2 -N 2 -n 2 "$1"`, harness.MPICH().Build(t, "busy.c"))
	whole := allocationOf(t, filepath.Join(run.Folder, "whole.ipm.xml"))
	if whole.Hosts != 2 || whole.Cores != 6 || whole.Memory != 1<<20 || whole.Step || !strings.HasPrefix(whole.Suggestion, "--nodes=2 --ntasks-per-node=1 --ntasks=2 --cpus-per-task=1") {
		t.Errorf("the whole job: got %+v", whole)
	}
	wantSaid(t, run.Stdout, "Idle cores")
	if step := allocationOf(t, filepath.Join(run.Folder, "step.ipm.xml")); step.Cores != 8 || !step.Step || step.Suggestion != "" {
		t.Errorf("the step: got %+v", step)
	}
}

func TestAKilledJobsLogHasItsAllocationAndNoneOfItsVariables(t *testing.T) {
	state, log := t.TempDir(), filepath.Join(t.TempDir(), "killed.ipm.xml")
	harness.Profiled(t, harness.MPICH().Case(t, "busy.c", "die"), "IPM_STATEDIR="+state,
		"LSB_JOBID=7", "LSB_MCPU_HOSTS=private1 8 private2 4")
	harness.Goipm(t, "recover", state, "-o", log).Succeeded()
	if got := allocationOf(t, log); got == nil || got.Hosts != 2 || got.Cores != 12 || got.MemoryUsed != nil || got.Suggestion != "" {
		t.Errorf("got %+v", got)
	}
	if strings.Contains(fileText(t, log), "private") {
		t.Error("the log holds the text of a variable")
	}
}
