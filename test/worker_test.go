package test

import (
	"math"
	"strings"
	"testing"

	"goipm/test/harness"
)

type rankTimes struct {
	PerRank []struct{ Wallclock, MPI float64 } `json:"per_rank"`
}

func TestTheThreadThatCommunicatesIsFollowed(t *testing.T) {
	run := harness.Profiled(t, harness.MPICH().Case(t, "worker.c", "steps"), "IPM_TRACE=1")
	report := run.Report()
	var times rankTimes
	report.Decode(t, &times)
	if got, own := times.PerRank[0].MPI+times.PerRank[1].MPI, run.Own().Sum("mpi"); math.Abs(got-own) > 0.1*own {
		t.Errorf("the ranks were in MPI for %v s, and have measured %v s", got, own)
	}
	var parts struct {
		Regions []struct {
			Name      string
			Wallclock struct{ Max float64 }
		}
		Replay struct {
			Total struct {
				AtCollective float64 `json:"wait_at_collective"`
			}
		}
	}
	report.Decode(t, &parts)
	for _, region := range parts.Regions {
		if region.Name == "ipm_noregion" && region.Wallclock.Max > report.Wallclock-0.27 { // rank 1 may miss the first step's wait
			t.Errorf("%v s of %v are outside the worker's region of 0.3 s", region.Wallclock.Max, report.Wallclock)
		}
	}
	if parts.Replay.Total.AtCollective < 0.1 {
		t.Errorf("the replay finds %v s of waiting, and the worker has 0.2 s", parts.Replay.Total.AtCollective)
	}
	if len(report.Findings) == 0 || !strings.Contains(report.Findings[0].Kind, "balance") {
		t.Errorf("got the findings %+v", report.Findings)
	}
}

func TestTheThreadThatCommunicatedInAKilledJobIsFollowed(t *testing.T) {
	state := t.TempDir()
	harness.Profiled(t, harness.MPICH().Case(t, "worker.c", "killed"), "IPM_STATEDIR="+state)
	(&liveJob{t: t, state: state}).await("ended", "recover", "--list")
	var times rankTimes
	recovered(t, state).Decode(t, &times)
	if waited := times.PerRank[1].MPI; waited < 0.1 {
		t.Errorf("rank 1 was in MPI for %v s, and its worker waited for 0.2 s", waited)
	}
}

func TestAThreadThatComputesIsNotReplacedByOneThatListens(t *testing.T) {
	report := harness.Profiled(t, harness.MPICH().Case(t, "worker.c", "listener")).Report()
	var times rankTimes
	report.Decode(t, &times)
	if rank := times.PerRank[0]; rank.Wallclock-rank.MPI < 0.15 {
		t.Errorf("a rank that computed throughout has %+v", rank)
	}
	wantSaid(t, strings.Join(report.Warnings, "\n"), "other threads spent longer in MPI")
}

func TestAListenerThatIsFollowedComesWithAWarning(t *testing.T) {
	report := harness.Profiled(t, harness.MPICH().Case(t, "worker.c", "sleeper")).Report()
	var times rankTimes
	report.Decode(t, &times)
	rank := times.PerRank[0]
	if rank.MPI < 0.25 {
		t.Errorf("a rank whose one calling thread waited for 0.5 s has %+v", rank)
	}
	if rank.MPI > 0.95*rank.Wallclock { // a busy machine may start the thread late
		wantSaid(t, strings.Join(report.Warnings, "\n"), "only listens")
	}
}

func TestAnMPMDJobShowsEachCommand(t *testing.T) {
	mpi := harness.MPICH()
	program := mpi.Build(t, "regions.c")
	run := harness.Profiled(t, mpi.Launch(1, program, "plain", "ocean", ":", "-n", "2", program, "plain", "<ice>"))
	type command struct {
		Command string
		Ranks   [][2]int
	}
	var got struct{ Commands []command }
	run.Report().Decode(t, &got)
	wantSame(t, "commands", got.Commands, []command{{program + " plain ocean", [][2]int{{0, 0}}}, {program + " plain <ice>", [][2]int{{1, 2}}}})
	wantSaid(t, run.Stdout, "ranks 1-2:       "+program+" plain <ice>\n")
	for format, want := range map[string]string{"csv": "plain <ice>", "html": "plain &lt;ice&gt;"} {
		wantSaid(t, harness.Goipm(t, "parse", "--format", format, "-o", "-", run.Log()).Succeeded().Stdout, want)
	}
}
