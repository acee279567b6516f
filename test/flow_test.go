package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/test/harness"
)

func sequenceOf(t *testing.T, log string, rank int) string {
	t.Helper()
	return harness.Goipm(t, "parse", "--format", "sequence", "--rank", fmt.Sprint(rank), log).Succeeded().Stdout
}

// withoutTrace returns a copy of the log in a folder of its own.
func withoutTrace(t *testing.T, log string) string {
	t.Helper()
	text, err := os.ReadFile(log)
	copied := filepath.Join(t.TempDir(), "copy.ipm.xml")
	if err == nil {
		err = os.WriteFile(copied, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

// regularCalls returns what flow.c's regular case does on a rank, without the sites.
func regularCalls(rank, steps int) string {
	other := 1 - rank
	calls := fmt.Sprintf("MPI_Init_thread\nMPI_Send_init peer=%d\nMPI_Recv_init peer=%[1]d\n", other)
	for step := range steps {
		calls += fmt.Sprintf(`MPI_Iprobe nothing peer=%d
MPI_Irecv post peer=any
MPI_Send send bytes=%d peer=%[1]d
MPI_Wait await_receive bytes=%[3]d peer=%[1]d; completes MPI_Irecv receive bytes=%[3]d peer=%[1]d
MPI_Sendrecv send bytes=%[4]d peer=%[1]d; receive bytes=%[5]d peer=%[1]d
MPI_Startall; send bytes=24 peer=%[1]d; post peer=%[1]d
MPI_Waitall await_receive bytes=24 peer=%[1]d; completes MPI_Startall receive bytes=24 peer=%[1]d
`, other, 100*(rank+1)+step%3, 100*(other+1)+step%3, 8+rank, 8+other)
		calls += strings.Repeat("MPI_Allreduce contribute bytes=4\n", 4+step%4)
	}
	return calls
}

func wantCalls(t *testing.T, sequence, want string) {
	t.Helper()
	if got := regexp.MustCompile(` @ .*`).ReplaceAllString(sequence, ""); got != want {
		t.Errorf("the sequence differs:\n%.2000s", cmp.Diff(want, got))
	}
}

func TestTheRebuiltSequenceIsTheProgramsAndTheTraces(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		const steps = 160 // more events than one batch
		log := traced(t, mpi.Case(t, "flow.c", "regular", fmt.Sprint(steps)), "IPM_FLOW=1").Succeeded().Log()
		alone := withoutTrace(t, log)
		for rank := range 2 {
			rebuilt := sequenceOf(t, alone, rank)
			wantCalls(t, rebuilt, regularCalls(rank, steps)+"MPI_Finalize\n")
			if rebuilt != sequenceOf(t, log, rank) || !strings.Contains(rebuilt, "bytes=4 @ sum flow.c:") {
				t.Errorf("rank %d: the trace gives other lines, or they lack their sites", rank)
			}
		}
		// Each rank's solver makes 18 sums in 4 steps.
		graph := harness.Goipm(t, "parse", "--format", "dot", alone).Succeeded().Stdout
		for _, node := range []string{`solve flow.c:\d+\\n1,440 calls`, `converged flow.c:\d+\\n320 calls`} {
			if !regexp.MustCompile(`MPI_Allreduce\\nsum flow.c:\d+\\nfrom ` + node).MatchString(graph) {
				t.Errorf("no node has the caller %s:\n%s", node, graph)
			}
		}
		wantSaid(t, graph, "loop: 4.5 iterations on average, entered 320 times")
	})
}

func TestThePartsOfARunHaveItsCallsInOrder(t *testing.T) {
	log := traced(t, harness.OpenMPI().Case(t, "loops.c", "steps"), "IPM_FLOW=1").Succeeded().Log()
	part := func(log string, flags ...string) *harness.Run {
		return harness.Goipm(t, append([]string{"parse", "--format", "sequence", log}, flags...)...)
	}
	whole := sequenceOf(t, log, 0)
	before, after := part(log, "--to", "0.5").Succeeded().Stdout, part(log, "--from", "0.5").Succeeded().Stdout
	// Only a call that is in progress at the cut is in both.
	if shared := strings.Count(before+after, "\n") - strings.Count(whole, "\n"); !strings.HasPrefix(whole, before) || !strings.HasSuffix(whole, after) || shared < 0 || shared > 1 {
		t.Errorf("the two parts share %d calls, or are not the run's start and end", shared)
	}
	// The loop's ends are by one rank's clock, so a call at either may fall on the other side.
	if loop := part(log, "--phase", "loop").Succeeded().Stdout; strings.Count(loop, "MPI_Barrier") < 50 || strings.Count(loop, "MPI_Bcast") > 100 {
		t.Errorf("the loop has other calls:\n%.2000s", loop)
	}
	wantSaid(t, part(withoutTrace(t, log), "--phase", "loop").Stderr, "needs a trace")
}

func TestTheSequenceHasEveryThreadAndEveryPoll(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		log := traced(t, mpi.Case(t, "flow.c", "threads", "10"), "IPM_FLOW=1").Succeeded().Log()
		rebuilt := sequenceOf(t, withoutTrace(t, log), 1)
		if rebuilt != sequenceOf(t, log, 1) {
			t.Error("the trace gives other lines")
		}
		for _, line := range []string{"MPI_Send thread=1 send bytes=5 peer=1 @", "MPI_Test await_receive bytes=5 peer=1; completes MPI_Irecv"} {
			if got := strings.Count(rebuilt, line); got != 2 {
				t.Errorf("%q occurs %d times, want 2", line, got)
			}
		}
	})
}

func TestAKilledJobKeepsItsSequence(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		state := t.TempDir()
		harness.Profiled(t, mpi.Case(t, "flow.c", "killed", "160"), "IPM_FLOW=1", "IPM_STATEDIR="+state)
		(&liveJob{t: t, state: state}).await("ended", "recover", "--list")
		recovery := harness.Goipm(t, "recover", state).Succeeded()
		wantCalls(t, sequenceOf(t, recovery.Log(), 1), regularCalls(1, 160))
	})
}

func TestASequenceThatPassesItsBoundIsRefusedAndTheGraphKept(t *testing.T) {
	const limit = 50_000
	log := harness.Profiled(t, harness.OpenMPI().Case(t, "flow.c", "irregular", "50000"), "IPM_FLOW=1", fmt.Sprint("IPM_LOG_LIMIT=", limit/1000, "kB")).Succeeded().Log()
	if info, err := os.Stat(log); err != nil || info.Size() > 2*limit {
		t.Errorf("the log passes its limit, or %v", err)
	}
	refusal := harness.Goipm(t, "parse", "--format", "sequence", log)
	if refusal.Status == 0 || refusal.Stdout != "" {
		t.Errorf("exit status %d, and %d bytes of output", refusal.Status, len(refusal.Stdout))
	}
	wantSaid(t, refusal.Stderr, "a higher IPM_LOG_LIMIT")
	wantSaid(t, harness.Goipm(t, "parse", "--format", "dot", log).Succeeded().Stdout, "100,000 calls")
}

func TestAClosedPipeEndsTheSequenceQuietly(t *testing.T) {
	log := harness.Profiled(t, harness.OpenMPI().Case(t, "flow.c", "irregular", "10000"), "IPM_FLOW=1").Succeeded().Log()
	run := harness.Bare(t, []string{"sh", "-c", `"$0" parse --format sequence "$1" | head -1`, filepath.Join(harness.BuildFolder(), "bin", "goipm"), log})
	if !strings.HasPrefix(run.Stdout, "MPI_Init_thread @") || run.Stderr != "" {
		t.Errorf("got %q, and on stderr %q", run.Stdout, run.Stderr)
	}
}
