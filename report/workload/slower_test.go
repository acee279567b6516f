package workload_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
)

// On node7 all work takes half as long again. Only the jobs that span hosts can show that, and a job that ran there alone is told.
func TestSlowRunOnOneHostIsBlamedOnASlowHost(t *testing.T) {
	folder := t.TempDir()
	run := func(n int, program, user string, hosts ...int) {
		var ranks []*profile.Rank
		work := func(host int) profile.Seconds { return map[bool]profile.Seconds{false: 1000, true: 1500}[host == 7] }
		var wall profile.Seconds
		for _, host := range hosts {
			wall = max(wall, work(host)+10)
		}
		for rank := range 2 * len(hosts) {
			r := profiletest.Rank(rank, 2*len(hosts), wall)
			r.Start = r.Start.Add(time.Duration(n) * time.Hour)
			r.End = r.Start.Add(time.Duration(wall) * time.Second)
			r.Host, r.Job.Hosts, r.Job.Command, r.Job.User, r.Job.Start, r.Job.End = fmt.Sprint("node", hosts[rank/2]), len(hosts), program, user, r.Start, r.End
			profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Count: 100, Time: wall - work(hosts[rank/2])})
			ranks = append(ranks, r)
		}
		save(t, folder, fmt.Sprintf("%s-%d.xml", program, n), logOf(ranks...))
	}
	for n := range 96 {
		run(n, fmt.Sprint("wide", n%3), fmt.Sprint("user", n%3), n%16, (n+3)%16, (n+6)%16, (n+11)%16)
	}
	for host := range 8 {
		run(50+host, "small", "ann", host)
	}
	var text strings.Builder
	if err := scan(t, folder, workload.Options{}).WriteCSV(&text); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	note := slices.Index(rows[0], "note")
	rows = slices.DeleteFunc(rows, func(row []string) bool { return row[0] != "slower_than_usual" || !strings.Contains(row[1], "small-") })
	if len(rows) != 1 || !strings.HasSuffix(rows[0][1], "small-57.xml") || !strings.Contains(rows[0][note], "host node7 is slow") {
		t.Errorf("got %q, want the run on node7", rows)
	}
}

// A slowness that began long ago is no longer listed, which must not read as if all were well.
func TestEveryFormatKeepsWhatAnEmptyTableHasToSay(t *testing.T) {
	folder := t.TempDir()
	for n := range 11 {
		r := job{"app", "al", time.Month(1 + n), 1, float64(1 + n/8), 0.5}
		save(t, folder, fmt.Sprint(n), r.log())
	}
	s := filtered(t, folder, "", workload.Choice{Since: "2024-11-02T00:00", Until: "2024-11-02T00:00"})
	for format, write := range map[string]func(io.Writer) error{"text": s.WriteText, "HTML": s.WriteHTML, "CSV": s.WriteCSV, "JSON": s.WriteJSON} {
		var out strings.Builder
		if err := write(&out); err != nil || strings.Count(out.String(), "Not listed as slower than usual: 1 run") != 1 {
			t.Errorf("the %s does not have the note once; error: %v", format, err)
		}
		if forPeople := format == "text" || format == "HTML"; strings.Contains(out.String(), "slower than usual: none.") != forPeople {
			t.Errorf("only people are told in words that there are none, unlike in the %s", format)
		}
	}
}
