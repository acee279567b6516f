package workload_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
)

// hostedRank is one rank of sharedHosts, as a test may change it.
type hostedRank struct {
	*profile.Rank
	job       int
	computing profile.Seconds
}

const (
	hostedJobs, hostedRanks = 90, 4
	hostedWall              = 1800
)

func hostedStart(job int) time.Time {
	return time.Date(2025, time.January, 1+job, 0, 0, 0, 0, time.UTC)
}

// sharedHosts writes a job a day, of 6 users, each on 4 of 12 hosts. Ranks compute for 1,000 s, and node7's as change says.
func sharedHosts(t *testing.T, change func(hostedRank) profile.Seconds) string {
	t.Helper()
	folder, chance := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for job := range hostedJobs {
		var ranks []*profile.Rank
		for rank, host := range chance.Perm(12)[:hostedRanks] {
			r := profiletest.Rank(rank, hostedRanks, hostedWall)
			r.Host, r.Start, r.End = fmt.Sprint("node", host), hostedStart(job), hostedStart(job).Add(hostedWall*time.Second)
			r.Job.User, r.Job.Start, r.Job.End = fmt.Sprint("user", job%6), r.Start, r.End
			computing := profile.Seconds(1000 + chance.NormFloat64())
			if host == 7 {
				computing = change(hostedRank{r, job, computing})
			}
			profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Count: 10, Time: hostedWall - computing})
			ranks = append(ranks, r)
		}
		save(t, folder, fmt.Sprintf("%d.ipm.xml", job), logOf(ranks...))
	}
	return folder
}

type slowHost struct {
	Name, Logs       string
	Slowdown         float64
	Jobs, Users      int
	Start, Recovered time.Time
	Lost             float64 `json:"lost_core_hours"`
}

func slowHostsOf(t *testing.T, s *workload.Summary) []slowHost {
	t.Helper()
	var out strings.Builder
	var report struct {
		Hosts []slowHost `json:"slow_host"`
	}
	if err := s.WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(out.String()), &report); err != nil {
		t.Fatal(err)
	}
	return report.Hosts
}

func TestSlowHostComesWithItsEvidence(t *testing.T) {
	var slowJobs, laterJobs []int
	folder := sharedHosts(t, func(r hostedRank) profile.Seconds {
		if r.job >= 60 {
			laterJobs = append(laterJobs, r.job)
			return 990
		}
		slowJobs = append(slowJobs, r.job)
		return 1250
	})
	options := workload.Options{Cache: filepath.Join(t.TempDir(), "cache")}
	scan(t, folder, options)
	s := scan(t, folder, options)
	if err := s.Scan(t.Context(), folder, options); err != nil { // copies add no evidence
		t.Fatal(err)
	}
	hosts := slowHostsOf(t, s)
	if len(hosts) != 1 {
		t.Fatalf("got %+v, want node7", hosts)
	}
	h, lost := hosts[0], float64(len(slowJobs))*hostedRanks*250/3600
	if h.Name != "node7" || math.Abs(h.Slowdown-0.25) > 0.01 || h.Jobs != len(slowJobs) || h.Users != 6 || math.Abs(h.Lost/lost-1) > 0.02 ||
		!h.Start.Equal(hostedStart(slowJobs[0])) || !h.Recovered.Equal(hostedStart(laterJobs[0])) ||
		!strings.HasPrefix(h.Logs, filepath.Join(folder, fmt.Sprint(slowJobs[len(slowJobs)-1], ".ipm.xml"))) {
		t.Errorf("got %+v, want node7, 25%% slower in the jobs %v, for %.1f core hours", h, slowJobs, lost)
	}
	for format, write := range map[string]func(*strings.Builder) error{
		"text": func(w *strings.Builder) error { return s.WriteText(w) },
		"CSV":  func(w *strings.Builder) error { return s.WriteCSV(w) },
		"HTML": func(w *strings.Builder) error { return s.WriteHTML(w) },
	} {
		var out strings.Builder
		if err := write(&out); err != nil || !strings.Contains(out.String(), "or earlier; recovered by "+h.Recovered.Format(time.DateOnly)) {
			t.Errorf("the %s lacks the slow host; error: %v", format, err)
		}
	}
}

func TestOtherReasonsToTakeLongerBlameNoHost(t *testing.T) {
	for name, change := range map[string]func(*profile.Rank){
		"file I/O":        func(r *profile.Rank) { r.FileIO = 250 },
		"another program": func(r *profile.Rank) { r.Job.Command = "./server" },
		"other hardware":  func(r *profile.Rank) { r.HostCPUs = 3 },
		"an unseen GPU":   func(r *profile.Rank) { r.GPU = "CUDA" },
		"a killed job":    func(r *profile.Rank) { r.Unfinished = true },
	} {
		t.Run(name, func(t *testing.T) {
			folder := sharedHosts(t, func(r hostedRank) profile.Seconds {
				change(r.Rank)
				return r.computing + 250
			})
			if hosts := slowHostsOf(t, scan(t, folder, workload.Options{})); len(hosts) > 0 {
				t.Errorf("got %+v", hosts)
			}
		})
	}
}
