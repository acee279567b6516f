package workload_test

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/workload"
)

func filtered(t *testing.T, folder, cache string, choice workload.Choice) *workload.Summary {
	t.Helper()
	filter, err := workload.NewFilter(choice, time.Date(2024, time.April, 9, 0, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	s := workload.Summary{Filter: filter}
	if err := s.Scan(context.Background(), folder, workload.Options{Cache: cache}); err != nil {
		t.Fatal(err)
	}
	return &s
}

// onHosts has a rank on each host.
func (j job) onHosts(hosts ...string) []byte {
	j.ranks = len(hosts)
	var ranks []*profile.Rank
	for rank, host := range hosts {
		ranks = append(ranks, j.rank(rank))
		ranks[rank].Host = host
	}
	return logOf(ranks...)
}

// filterSite has jobs of 1, 2, 4 and 8 core hours, so that a sum tells which were chosen. Each starts on the 2nd of its month.
func filterSite(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	save(t, folder, "1", job{"/opt/vasp_std", "al", time.February, 1, 1, 0.5}.onHosts("node7"))
	save(t, folder, "2", job{"vasp_gam", "bo", time.March, 2, 1, 0.5}.onHosts("node01", "node07"))
	save(t, folder, "4", job{"python3 solve.py", "alma", time.April, 2, 2, 0.5}.onHosts("node16.hpc.example", "Node17"))
	save(t, folder, "8", job{"pw.x", "al", time.May, 2, 4, 0.5}.onHosts("r2n110", "node160"))
	return folder
}

func TestFiltersChooseJobsFromOneCache(t *testing.T) {
	type choice = workload.Choice
	one := func(list string) []string { return []string{list} }
	folder, cache := filterSite(t), filepath.Join(t.TempDir(), "cache")
	for i, c := range []struct {
		choice
		hours float64
	}{
		{choice{Users: one("bo")}, 2},
		{choice{}, 15},
		{choice{Users: one("al")}, 9},
		{choice{Users: one("al*")}, 13},
		{choice{Users: []string{"alma, cy", "bo"}}, 6},
		{choice{Programs: one("vasp*")}, 3},
		{choice{Programs: one("/apps/pw.x,solve.py")}, 12},
		{choice{Programs: one("python solve.py")}, 4},
		{choice{Programs: one("vasp*"), Users: one("al")}, 1},
		{choice{Hosts: one("node7")}, 1},
		{choice{Hosts: one("node[01-16]")}, 6},
		{choice{Hosts: one("node[1-16]")}, 5},
		{choice{Hosts: one("node[02-06,17],r[1-2]n[100-120]")}, 12},
		{choice{Hosts: one("node1[6]0 NODE?")}, 9},
		{choice{Hosts: one("node[1-16]0")}, 8},
		{choice{Hosts: one("*.hpc.example")}, 4},
		{choice{Hosts: one("node[0-18446744073709551615]")}, 13},
		{choice{Hosts: one("node1")}, 0},
		{choice{Since: "2024-03-02"}, 14},
		{choice{Since: "2024-03-02 00:01"}, 12},
		{choice{Since: "2024-03-02T01:00:00+02:00"}, 14},
		{choice{Until: "2024-03-02"}, 3},
		{choice{Until: "2024-03-01"}, 1},
		{choice{Since: "2024-03", Until: "2024-4"}, 6},
		{choice{Since: "2024", Until: "2024"}, 15},
		{choice{Since: "1w"}, 12},
		{choice{Since: "167h"}, 8},
		{choice{Until: "8d"}, 3},
	} {
		s := filtered(t, folder, cache, c.choice)
		if s.Total.CoreHours != c.hours || (s.Unmatched() != nil) != (c.hours == 0) || i > 0 && s.Cached != 4 {
			t.Errorf("%+v chose %v hours, with %d logs from the cache; %v", c, s.Total.CoreHours, s.Cached, s.Unmatched())
		}
	}
}

func TestBadFiltersAreRefusedWithTheRemedy(t *testing.T) {
	for want, choices := range map[string][]workload.Choice{
		"write the year first": {{Since: "01/02/2024"}, {Since: "2024-02-30"}, {Until: "2024-13"}, {Since: "01-02-03"}, {Since: "-7d"}, {Since: "7"}, {Since: "1m"}},
		"swap them":            {{Since: "2024-03-02", Until: "2024-03-01"}, {Since: "1d", Until: "7d"}},
		"write hosts as in":    {{Hosts: []string{"n[1-3"}}, {Hosts: []string{"n[3-1]"}}, {Hosts: []string{"n[a-c]"}}, {Hosts: []string{"n{1..3}"}}, {Hosts: []string{""}}},
		"give a name":          {{Users: []string{""}}, {Programs: []string{"a["}}},
	} {
		for _, choice := range choices {
			if _, err := workload.NewFilter(choice, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v", choice, err)
			}
		}
	}
}

func TestFilterThatChoosesNothingSaysWhichPartFailed(t *testing.T) {
	err := filtered(t, filterSite(t), "", workload.Choice{Users: []string{"al"}, Hosts: []string{"n7"}}).Unmatched()
	if want := "no job passes the filter; of 4 logs, user al: 2; host n7: none (the last log has r2n110)"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestEveryFormatStatesTheFilter(t *testing.T) {
	s := filtered(t, filterSite(t), "", workload.Choice{Users: []string{"al"}, Programs: []string{"pw.x"}})
	for i, write := range []func(io.Writer) error{s.WriteText, s.WriteCSV, s.WriteJSON, s.WriteHTML, s.WritePrometheus} {
		var out strings.Builder
		if err := write(&out); err != nil || !strings.Contains(out.String(), "user al; program pw.x") || strings.Contains(out.String(), "vasp") {
			t.Errorf("format %d: %v\n%.2000s", i, err, out.String())
		}
	}
}
