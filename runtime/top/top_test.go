package top_test

import (
	"regexp"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/runtime/top"
)

func running(rank, size int, wall, mpi profile.Seconds, pending ...profile.Pending) *profile.Rank {
	r := profiletest.Rank(rank, size, wall)
	profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Count: 10, Time: mpi})
	r.Unfinished, r.Pending = true, pending
	return r
}

func wantLines(t *testing.T, frame []string, patterns ...string) {
	t.Helper()
	text := strings.Join(frame, "\n")
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("no match for %s in\n%s", pattern, text)
		}
	}
}

func TestSharesAreThoseSoFarAndSinceTheLastFrame(t *testing.T) {
	var view top.View
	view.Add(running(0, 2, 10, 5))
	view.Add(running(1, 2, 10, 0))
	wantLines(t, view.Frame(0), `^MPI 25.0%; efficiency: parallel 75.0%, load balance 75.0%`, `^Load imbalance: 25.0% of core time, rank 1`, `^0 +node0000 +50.0% +- `)
	view.Add(running(0, 2, 20, 6))
	wantLines(t, view.Frame(0), `^0 +node0000 +30.0% +10.0% `, `those of the 1 rank here`)
}

func TestAnEstimateOfPollsIsSaidToBeOne(t *testing.T) {
	var view top.View
	r := running(0, 1, 10, 1)
	view.Add(r)
	if text := strings.Join(view.Frame(0), "\n"); strings.Contains(text, "estimate") {
		t.Errorf("every call was timed, but:\n%s", text)
	}
	profiletest.Record(r, profile.Entry{Call: "MPI_Iprobe", Peer: profile.NoPeer, Count: 640, Untimed: 600, Time: 4})
	view.Add(r)
	wantLines(t, view.Frame(0), `^MPI 50.0%.*\nThe time in MPI_Iprobe is an estimate`)
}

func TestTheRankThatHoldsUpAHugeJobFitsOnTheScreen(t *testing.T) {
	const size, culprit, height = 4096, 3000, 24
	var view top.View
	for rank := range size {
		if rank == culprit {
			view.Add(running(rank, size, 10, 1))
		} else {
			view.Add(running(rank, size, 10, 4, profile.Pending{Call: "MPI_Allreduce", For: 3}))
		}
	}
	frame := view.Frame(height)
	if wantLines(t, frame, `^3000 .*\(computing\)`, `^0 .*MPI_Allreduce +3.00 s +rank 3000`, `^and \d+ more`, `^No findings: .*not returned`); len(frame) >= height {
		t.Errorf("got %d lines", len(frame))
	}
}

func TestAJobsTextCannotSteerTheTerminal(t *testing.T) {
	r := running(0, 1, 10, 1)
	r.Job.Command, r.Host = "./app \x1b[2J\n", "a\tb\x1b]0;"
	var view top.View
	view.Add(r)
	if text := strings.Join(view.Frame(0), ""); strings.ContainsAny(text, "\x1b\n\t") {
		t.Errorf("got %q", text)
	}
}
