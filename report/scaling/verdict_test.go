package scaling_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/scaling"
)

// job is a run of a command whose ranks compute all the time.
func job(command string, ranks int, wall profile.Seconds, changes ...func(*profile.Rank)) *profile.Summary {
	s := &profile.Summary{}
	for rank := range ranks {
		r := profiletest.Rank(rank, ranks, wall)
		r.Job.Command, r.User = command, wall
		for _, change := range changes {
			change(r)
		}
		s.Add(r)
	}
	return s
}

func threads(n int) func(*profile.Rank) {
	return func(r *profile.Rank) {
		team := make([]profile.ThreadTimes, n)
		for i := range team {
			team[i].Useful = r.Wall
		}
		r.CPUs = ""
		r.OpenMP = &profile.OpenMP{Threads: n, Regions: []profile.Parallel{{Site: profiletest.Site(r, "sweep", 7), Entries: 1, Wall: r.Wall, Threads: team}}}
	}
}

func wantVerdict(t *testing.T, s *scaling.Study, with []string, without ...string) {
	t.Helper()
	for _, text := range with {
		if !strings.Contains(s.Verdict(), text) {
			t.Errorf("the verdict lacks %q: %s", text, s.Verdict())
		}
	}
	for _, text := range without {
		if strings.Contains(s.Verdict(), text) {
			t.Errorf("the verdict has %q: %s", text, s.Verdict())
		}
	}
}

func TestScalingStopsWhereNoLargerRunGainsEnough(t *testing.T) {
	wantVerdict(t, typed(t, "ranks,runtime\n1,16\n2,8\n4,5\n8,4.5\n16,6\n"), []string{"Scaling stops at 4 cores: 8 are 1.11 times as fast."})
	wantVerdict(t, typed(t, "ranks,runtime\n1,16\n2,16\n4,4\n"), nil, "stops") // one bad size
	wantVerdict(t, study(t, scaling.Options{Weak: true}, job("app 1", 1, 10), job("app 2", 2, 11), job("app 4", 4, 21)), []string{"Scaling stops at 2 cores"})
}

func TestAnOversubscribedRunIsNotTheCodesFault(t *testing.T) {
	crowded := func(r *profile.Rank) { r.CPUs, r.HostCPUs, r.User = "0-1", 2, r.Wall/2 }
	s := study(t, scaling.Options{}, job("app", 1, 10), job("app", 2, 5), job("app", 4, 5, crowded))
	wantVerdict(t, s, []string{"the run on 4 cores lost 50% to oversubscription"}, "computation scaling", "stops")
	var text bytes.Buffer
	if err := s.WriteText(&text); err != nil || !strings.Contains(text.String(), "Oversubscribed CPUs") {
		t.Errorf("no main finding (%v) in\n%s", err, &text)
	}
	wantVerdict(t, study(t, scaling.Options{}, job("app", 1, 10), job("app", 4, 5)), []string{"computation scaling falls"})
}

func TestDifferentCommandsAreNoRepeats(t *testing.T) {
	for name, c := range map[string]struct {
		weak bool
		runs []*profile.Summary
		want string
	}{
		"two problems":           {false, []*profile.Summary{job("app small", 1, 10), job("app large", 1, 80), job("app small", 2, 8), job("app large", 2, 40)}, "[1 1 2 1.25]"},
		"at sizes of their own":  {false, []*profile.Summary{job("app small", 1, 10), job("app small", 2, 5), job("app large", 4, 40), job("app large", 8, 32)}, "[1 2 1 1.25]"},
		"a variant at one size":  {false, []*profile.Summary{job("app a", 1, 10), job("app a", 2, 5), job("app b", 2, 1)}, "[1 2 1]"},
		"weak scaling":           {true, []*profile.Summary{job("app 1", 1, 10), job("app 2", 2, 10), job("app 4", 4, 20)}, "[1 2 2]"},
		"the size in the line":   {false, []*profile.Summary{job("app -n 1", 1, 10), job("app -n 2", 2, 5)}, "[1 2]"},
		"the threads in a flag":  {false, []*profile.Summary{job("app -t 1", 1, 8), job("app -t 1", 2, 4), job("app -t 2", 1, 8, threads(2)), job("app -t 2", 2, 2, threads(2))}, "[1 2 1 4]"},
		"repeats of one command": {false, []*profile.Summary{job("app", 1, 10), job("app", 1, 10), job("app", 2, 5)}, "[1 2]"},
	} {
		s := study(t, scaling.Options{Weak: c.weak}, c.runs...)
		var speedups []float64
		for _, p := range s.Points {
			speedups = append(speedups, p.Speedup.Number)
		}
		if got := fmt.Sprint(speedups); got != c.want {
			t.Errorf("%s: the speed-ups are %s, want %s", name, got, c.want)
		}
		if err := s.WriteHTML(&bytes.Buffer{}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheBestLayoutIsNamed(t *testing.T) {
	s := study(t, scaling.Options{}, job("app", 1, 16), job("app", 4, 6), job("app", 2, 5, threads(2)), job("app", 1, 8, threads(4)))
	wantVerdict(t, s, []string{"a speed-up of 3.20", "The best layout of 4 cores is 2 ranks of 2 threads: 5.00 s, against 6.00 s for 4 ranks of 1 thread."})
}

func TestRoutinesAndPathsThatGrewAreNamed(t *testing.T) {
	// Each rank repeats setup, shares solve with the others, and waits in residual.
	code := func(solve, wait profile.Seconds) func(*profile.Rank) {
		return func(r *profile.Rank) {
			r.Samples = &profile.Samples{Rate: 100}
			for name, time := range map[string]profile.Seconds{"setup": 2, "solve": solve} {
				r.Samples.Stacks = append(r.Samples.Stacks, profile.Stack{Sites: []int{profiletest.Site(r, name, len(name)+int(name[1]))}, Count: int64(100 * time), Time: time})
			}
			path := profiletest.Path(r, profiletest.Site(r, "residual", 2), profiletest.Site(r, "main", 3))
			profiletest.Record(r, profile.Entry{Call: "MPI_Allreduce", Site: profiletest.Site(r, "reduce", 1), Path: path, Peer: profile.NoPeer, Count: 10, Time: wait})
		}
	}
	// solve's 0.6 s more in all are within the noise of its samples.
	s := study(t, scaling.Options{}, job("app", 1, 10, code(8, 0)), job("app", 4, 5.15, code(2.15, 1)))
	wantVerdict(t, s, []string{"What grew most is setup, by 29% of the core time on 4 cores."})
	var text bytes.Buffer
	var got struct {
		Grew []struct {
			Name, Call     string
			Ideal, Seconds float64
		}
	}
	if err := s.WriteJSON(&text); err != nil || json.Unmarshal(text.Bytes(), &got) != nil {
		t.Fatalf("%v in\n%s", err, &text)
	}
	if rows, want := fmt.Sprint(got.Grew), "[{setup  2 8} {residual -> reduce MPI_Allreduce 0 4}]"; rows != want {
		t.Errorf("got %s, want %s", rows, want)
	}
}
