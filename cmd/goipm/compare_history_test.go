package main

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"

	"goipm/report/html/page/pagetest"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// historyFolder goes to a new folder whose logs/ has 6 runs of 10 s, and then some others.
func historyFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	day := 0
	save := func(name string, size int, wall profile.Seconds, killed bool) {
		day++
		var log []byte
		for rank := range size {
			r := profiletest.Rank(rank, size, wall)
			r.Start = r.Start.Add(time.Duration(day) * 24 * time.Hour)
			r.End = r.Start.Add(time.Duration(wall) * time.Second)
			r.Job.Command, r.Job.Start, r.Job.End, r.Unfinished = "./app --key sesame", r.Start, r.End, killed
			profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Count: 100, Time: 1})
			if rank == 0 {
				log = xmllog.AppendHeader(nil, &r.Job)
			}
			log = xmllog.AppendRank(log, r, false)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, xmllog.AppendFooter(log, nil), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 6 {
		save(fmt.Sprintf("logs/old/%d.xml", i), 2, 10, false)
	}
	save("logs/slow.xml", 2, 20, false)
	save("logs/fast.xml", 2, 5, false)
	save("logs/killed.xml", 2, 30, true)
	save("today.xml", 2, 10.5, false)
	save("big.xml", 4, 10, false)
}

func TestCompareWithHistory(t *testing.T) {
	historyFolder(t)
	for _, c := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{"compare logs/slow.xml --history logs", 0, "against 6 earlier runs). Likely cause: all ranks computed longer.", ""},
		{"compare logs/slow.xml --history logs -f csv", 0, "\nparts,computing,9,19,10,", ""},
		{"compare logs/slow.xml --history logs -f json", 0, `"all_ranks"`, ""},
		{"compare logs/fast.xml --history logs", 0, "Faster than usual", ""},
		{"compare today.xml --history logs", 0, "leaves out 2 of the 8 earlier runs", ""},
		{"compare today.xml --history logs --fail-above 1%", 0, "As usual", ""},
		{"compare logs/slow.xml --history logs --fail-above 200%", 0, "Slower than usual", ""},
		{"compare logs/slow.xml --history logs --fail-above 50%", 1, "Slower than usual", "above the limit of 50"},
		{"compare logs/old/2.xml --history logs", 1, "", "logs has 2 earlier runs of app"},
		{"compare big.xml --history logs", 1, "", "8 had 2 ranks (logs/"},
		{"compare logs/killed.xml --history logs", 1, "", "the run was killed"},
		{"compare today.xml --history gone", 1, "", "gone: no such file"},
		{"compare today.xml big.xml --history logs", 1, "", "name one log"},
		{"compare today.xml --history logs --phase loop", 1, "", "leave out --phase"},
		{"compare today.xml --history logs -o logs/slow.xml", 1, "", "cannot write logs/slow.xml"},
		{"compare today.xml big.xml --no-cache", 1, "", "only --history"},
		{"workload logs -f csv", 0, "\nslower_than_usual,logs/slow.xml,", "0 logs read, 9 from the cache"},
		{"workload logs -f text", 0, "all ranks computed longer  logs/slow.xml", ""},
	} {
		got := commandLine("", strings.Fields(c.line)...)
		if got.status != c.status || !strings.Contains(got.stdout, c.stdout) || !strings.Contains(got.stderr, c.stderr) {
			t.Errorf("%s: got %+v, want status %d with %q and %q", c.line, got, c.status, c.stdout, c.stderr)
		}
	}
}

func TestPageOfHistoryFits(t *testing.T) {
	historyFolder(t)
	got := commandLine("", "compare", "today.xml", "--history", "logs", "-f", "html", "-o", "-")
	if got.status != 0 {
		t.Fatal(got.stderr)
	}
	b := pagetest.Start(t)
	b.Open([]byte(got.stdout))
	b.Fits()
}

func TestCacheOfHistoryHasNoCommandLine(t *testing.T) {
	historyFolder(t)
	if got := commandLine("", "compare", "today.xml", "--history", "logs", "--cache", "cache"); got.status != 0 {
		t.Fatal(got)
	}
	_, records, _ := strings.Cut(contentOf(t, "cache"), "\n")
	var text strings.Builder
	rest := strings.NewReader(records)
	for blocks := gob.NewDecoder(rest); rest.Len() > 0; {
		var block struct{ Packed []byte }
		if err := blocks.Decode(&block); err != nil {
			t.Fatal(err)
		}
		if _, err := s2.NewReader(bytes.NewReader(block.Packed)).DecodeConcurrent(&text, 1); err != nil {
			t.Fatal(err)
		}
	}
	if !strings.Contains(text.String(), "slow.xml") || strings.Contains(text.String(), "sesame") {
		t.Errorf("got %q, want the logs' names and no argument", text.String())
	}
}
