package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/report/html/page/pagetest"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// studyFolder goes to a new folder that has runs of 2 ranks in old/ and new/, and one of 4 in big/.
func studyFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	files := map[string]string{"times.csv": "ranks;runtime\n8;2,5\n", "unclear.csv": "ranks;runtime\n8;2.500\n", "old/notes.txt": "hello"}
	for folder, walls := range map[string][]profile.Seconds{"old": {9.9, 10, 10.1}, "new": {10.9, 11, 11.1}, "big": {6.25}} {
		for i, wall := range walls {
			job := profiletest.Job(map[bool]int{true: 4, false: 2}[folder == "big"])
			log := xmllog.AppendHeader(nil, &job)
			for rank := range job.Size {
				log = xmllog.AppendRank(log, profiletest.Rank(rank, job.Size, wall), false)
			}
			files[fmt.Sprintf("%s/%d.ipm.xml", folder, i)] = string(xmllog.AppendFooter(log, nil))
		}
	}
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStudiesOnTheCommandLine(t *testing.T) {
	studyFolder(t)
	for _, c := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{"scaling old big", 0, "from 2 to 4 cores: a speed-up of 1.60 where 2.00 is ideal", ""},
		{"scaling --weak old/1.ipm.xml big/0.ipm.xml", 0, "Weak scaling from 2 to 4 cores: a speed-up of 3.20", ""},
		{"scaling old times.csv", 0, "from 2 to 8 cores: a speed-up of 4.00", ""},
		{"scaling old unclear.csv --decimal point", 0, "a speed-up of 4.00", ""},
		{"scaling unclear.csv", 1, "", "unclear.csv: line 2"},
		{"scaling old/notes.txt", 1, "", "old/notes.txt: it is neither a log nor a table"},
		{"scaling gone.csv", 1, "", "gone.csv: no such file"},
		{"scaling old -f pdf", 1, "", "the formats are text, csv, html, json"},
		{"scaling times.csv -o times.csv", 1, "", "cannot write times.csv"},
		{"scaling old -f html", 0, "scaling.ipm.html", ""},

		{"compare old/1.ipm.xml new/1.ipm.xml", 0, "cannot be told from noise", ""},
		{"compare old new", 0, "10.0% longer than A (11.0 s against 10.0 s), which is more than noise", ""},
		{"compare old/*.xml new/*.xml", 0, "more than noise", ""},
		{"compare old/0.ipm.xml old/1.ipm.xml old/2.ipm.xml -- new", 0, "more than noise", ""},
		{"compare --fail-above 5% old new", 1, "10.0% longer", "more than the limit of 5.0%"},
		{"compare --fail-above 15% old new", 0, "10.0% longer", ""},
		{"compare --fail-above 5% new old", 0, "less time", ""},
		{"compare --fail-above 5 old new", 1, "", "write a percentage"},
		{"compare old new big", 1, "", "put -- between"},
		{"compare old .", 1, "", "there is no .xml"},

		{"workload old -f csv", 0, "\ntotal,,3,", "3 logs read, 0 from the cache, 1 skipped"},
		{"workload old new -f text", 0, "6 jobs used", "3 logs read, 3 from the cache"},
		{"workload old --no-cache", 0, "workload.ipm.html", "skipped old/notes.txt: "},
		{"workload old new -f text --since 1990 --host *", 0, "6 jobs (host *; started from 1990-01-01 00:00:00 UTC) used", "6 from the cache"},
		{"workload new --user nobody", 1, "", "no job passes the filter; of 3 logs, user nobody: none"},
		{"workload new --user nobody -f prometheus", 0, `goipm_jobs{filter="user nobody"} 0`, "no job passes"},
		{"workload new --until 01/02/2024", 1, "", "write the year first"},
		{"scaling old -f prometheus", 1, "", "the formats are text, csv, html, json\n"},
		{"workload times.csv", 1, "", "it is not a folder"},
		{"workload " + t.TempDir(), 1, "", "there is no log"},
	} {
		got := commandLine("", strings.Fields(c.line)...)
		if got.status != c.status || !strings.Contains(got.stdout, c.stdout) || !strings.Contains(got.stderr, c.stderr) || strings.Count(got.stderr, "\n") > 1 && c.status != 0 {
			t.Errorf("goipm %s: got %+v", c.line, got)
		}
	}
}

func TestScalingReadsALogOrATableFromStdin(t *testing.T) {
	studyFolder(t)
	for file, want := range map[string]string{"times.csv": "a speed-up of 4.00", "big/0.ipm.xml": "a speed-up of 1.60"} {
		if got := commandLine(contentOf(t, file), "scaling", "old", "-"); !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v", file, got)
		}
	}
}

func TestNameOfTheOutputChoosesTheFormat(t *testing.T) {
	studyFolder(t)
	if got := commandLine("", "workload", "--no-cache", "new", "-o", "site.prom"); got.status != 0 || !strings.HasPrefix(contentOf(t, "site.prom"), "# HELP goipm_") {
		t.Errorf("site.prom: got %+v", got)
	}
	for name, start := range map[string]string{"out.CSV": "kind,name", "out.html": "<!DOCTYPE html>", "out.json": "{\n", "out": "B took"} {
		if got := commandLine("", "compare", "old", "new", "-o", name); got.status != 0 || !strings.HasPrefix(contentOf(t, name), start) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestStudiesAsJSON(t *testing.T) {
	studyFolder(t)
	for _, c := range []struct {
		line, table string
		row         int
		want        map[string]any
	}{
		{"scaling old big", "runs", 1, map[string]any{"cores": 4.0, "runtime": 6.25, "speedup": 1.6, "ipc": nil}},
		{"compare old new", "metrics", 0, map[string]any{"name": "runtime", "a": 10.0, "b": 11.0, "verdict": "changed", "better": false}},
		{"compare old new", "runs", 3, map[string]any{"side": "b", "source": "new/0.ipm.xml", "runtime": 10.9}},
		{"workload big", "job_size", 0, map[string]any{"name": "3 to 4 cores", "jobs": 1.0, "core_hours": 25.0 / 3600}},
	} {
		var document map[string]any
		got := commandLine("", append(strings.Fields(c.line), "-f", "json")...)
		if err := json.Unmarshal([]byte(got.stdout), &document); err != nil || document["verdict"] == nil {
			t.Fatalf("goipm %s: %v in %+v", c.line, err, got)
		}
		rows, _ := document[c.table].([]any)
		row, _ := rows[c.row].(map[string]any)
		for key, want := range c.want {
			if value, there := row[key]; !there || value != want {
				t.Errorf("goipm %s: %s is %v, want %v", c.line, key, value, want)
			}
		}
	}
}

func TestEveryKindOfPageFitsATelephoneAWindowAndPaper(t *testing.T) {
	studyFolder(t)
	// Five runs a side, so that every row has its spread and its verdict, with names as long as C++ makes them.
	for i := range 10 {
		ranks := []*profile.Rank{profiletest.Stencil(0, 2), profiletest.Stencil(1, 2)}
		log := xmllog.AppendHeader(nil, &ranks[0].Job)
		for _, r := range ranks {
			r.Wall, r.Host = r.Wall+profile.Seconds(i), strings.Repeat("host", 12)
			r.Sites[1].Source.Function, r.Regions[1].Name = strings.Repeat("Foam::lduMatrix<double>::", 8), strings.Repeat("region_", 12)
			log = xmllog.AppendRank(log, r, false)
		}
		if err := os.WriteFile(fmt.Sprintf("%c-%d.xml", "ab"[i/5], i), xmllog.AppendFooter(log, nil), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	many := "ranks,runtime,useful\n"
	for i := range 14 {
		many += fmt.Sprintln(1<<i, ",100,90")
	}
	b := pagetest.Start(t)
	for _, line := range []string{"parse a-0.xml", "compare a-*.xml b-*.xml", "compare a-0.xml b-5.xml", "scaling -", "workload --no-cache ."} {
		t.Run(line, func(t *testing.T) {
			got := commandLine(many, append(strings.Fields(line), "-f", "html", "-o", "-")...)
			if got.status != 0 {
				t.Fatal(got.stderr)
			}
			tab := b.Tab(t)
			tab.Open([]byte(got.stdout))
			tab.Fits()
		})
	}
}
