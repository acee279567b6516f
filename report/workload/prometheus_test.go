package workload_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
)

// gauges reads the summary with Prometheus's own parser. A key is a metric's name, and then the values of its labels.
func gauges(t testing.TB, s *workload.Summary) map[string]float64 {
	t.Helper()
	var out strings.Builder
	if err := s.WritePrometheus(&out); err != nil {
		t.Fatal(err)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(out.String()))
	if err != nil {
		t.Fatalf("%v\n%s", err, out.String())
	}
	values := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			key := name
			for _, label := range metric.GetLabel() {
				key += " " + label.GetValue()
			}
			if _, twice := values[key]; twice || family.GetHelp() == "" || metric.GetGauge() == nil || metric.TimestampMs != nil {
				t.Errorf("%s is there twice, lacks help, is no gauge or has a timestamp", key)
			}
			values[key] = metric.GetGauge().GetValue()
		}
	}
	return values
}

// absent is the expected value of a series that must not be there.
const absent = -1

func expectGauges(t *testing.T, s *workload.Summary, want map[string]float64) {
	t.Helper()
	got := gauges(t, s)
	for key, want := range want {
		if value, found := got[key]; found == (want == absent) || found && math.Abs(value-want) > 1e-6*want {
			t.Errorf("%s is %v (found: %v), want %v", key, value, found, want)
		}
	}
}

func TestPrometheusGetsSecondsAndRatios(t *testing.T) {
	folder := site(t)
	save(t, folder, "given", step{"a", "cy", "1", 0, true}.log())
	expectGauges(t, scan(t, folder, workload.Options{}), map[string]float64{
		"goipm_jobs": 4, "goipm_used_core_seconds": 42 * 3600, "goipm_application_lost_core_seconds lmp": 4 * 3600,
		"goipm_user_parallel_efficiency_ratio bo": 0.75, "goipm_job_size_jobs 3 to 4 cores": 2, "goipm_mpi_calls MPI_Send": 12000,
		"goipm_allocated_core_seconds": 8 * 3600, "goipm_allocation_used_ratio": 0.25, "goipm_allocation_coverage_ratio": 2.0 / 42,
		"goipm_user_allocated_core_seconds al": absent,
	})
}

func TestPrometheusGetsNoZeroForWhatWasNotMeasured(t *testing.T) {
	folder, r := t.TempDir(), job{"app", "al", time.May, 1, 1, 0.5}.rank(0)
	r.Failed = []string{profile.ModuleMPI}
	save(t, folder, "failed", logOf(r))
	expectGauges(t, scan(t, folder, workload.Options{}), map[string]float64{
		"goipm_used_core_seconds": 3600, "goipm_lost_core_seconds": absent, "goipm_parallel_efficiency_ratio": absent, "goipm_parallel_coverage_ratio": 0,
		"goipm_allocated_core_seconds": absent, "goipm_mpi_calls MPI_Send": absent, "goipm_slow_hosts": absent, "goipm_slow_runs": absent,
	})
}

func TestPrometheusLabelsAreEscapedAndBounded(t *testing.T) {
	folder := t.TempDir()
	for i, user := range []string{"a\"} 1\\", "b", `b\x1b`, "é", "(other)"} {
		save(t, folder, fmt.Sprint("odd", i), job{"app", user, time.May, 1, 2, 0.5}.log())
	}
	for i := range 100 {
		save(t, folder, fmt.Sprint(i), job{"app", fmt.Sprint("user", i), time.May, 1, 1, 0.25}.log())
	}
	s := scan(t, folder, workload.Options{})
	s.Users["\xff"], s.Users["b\x1b"] = s.Users["é"], s.Users["b"]
	delete(s.Users, "b")
	// Five labels are the odd names', which leaves 45 for the rest.
	expectGauges(t, s, map[string]float64{
		"goipm_user_jobs a\"} 1\\": 1, `goipm_user_jobs b\x1b`: 2, "goipm_user_jobs é": 1, `goipm_user_jobs \xff`: 1,
		"goipm_user_jobs (other)": 56, "goipm_user_parallel_efficiency_ratio (other)": (55*0.75 + 2*0.5) / 57,
	})
}

// sickSite has 120 jobs of 3 users, each on 4 of 16 hosts. Ranks compute a quarter longer on node7, and job 100, of user1, spends an hour more in MPI.
func sickSite(t *testing.T) string {
	t.Helper()
	folder, chance := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for i := range 120 {
		hosts, hours := chance.Perm(16)[:4], 1.0
		if i == 100 {
			hours = 2
		}
		var ranks []*profile.Rank
		for rank, host := range hosts {
			work := 0.6 + 0.005*chance.Float64()
			if host == 7 {
				work *= 1.25
			}
			r := job{fmt.Sprint("app", i%3), fmt.Sprint("user", i%3), time.May, 4, hours, 1 - work/hours}.rank(rank)
			r.Host, r.Start, r.End = fmt.Sprint("node", host), r.Start.AddDate(0, 0, i), r.End.AddDate(0, 0, i)
			r.Job.Start, r.Job.End = r.Start, r.End
			ranks = append(ranks, r)
		}
		save(t, folder, fmt.Sprint(i), logOf(ranks...))
	}
	return folder
}

func TestSlowHostsAndRunsAreJudgedAgainstAllLogsWhateverTheFilter(t *testing.T) {
	folder, cache := sickSite(t), filepath.Join(t.TempDir(), "cache")
	for _, c := range []struct {
		workload.Choice
		want map[string]float64
	}{
		{workload.Choice{}, map[string]float64{"goipm_slow_hosts": 1, "goipm_slow_runs": 1, "goipm_application_slow_run_extra_core_seconds app1": 4 * 3600}},
		{workload.Choice{Users: []string{"user0"}}, map[string]float64{"goipm_slow_hosts user user0": 1, "goipm_slow_runs user user0": 0}},
		{workload.Choice{Hosts: []string{"node8"}}, map[string]float64{"goipm_slow_hosts host node8": 0}},
		{workload.Choice{Since: "2024-08-10", Until: "2024-08-10"}, map[string]float64{
			"goipm_jobs since 2024-08-10; until 2024-08-10": 1, "goipm_slow_runs since 2024-08-10; until 2024-08-10": 1,
		}},
	} {
		expectGauges(t, filtered(t, folder, cache, c.Choice), c.want)
	}
	got, host := gauges(t, filtered(t, folder, cache, workload.Choice{})), " node7 "+profiletest.Job(4).Machine
	since := time.Unix(int64(got["goipm_host_slow_since_timestamp_seconds"+host]), 0).UTC()
	if slowdown := got["goipm_host_slowdown_ratio"+host]; math.Abs(slowdown-0.25) > 0.02 || since.Format("2006-01") != "2024-05" {
		t.Errorf("node7 is slower by %v since %v", slowdown, since)
	}
}
