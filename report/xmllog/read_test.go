package xmllog

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func readAll(log string) ([]*profile.Rank, *Reader, error) { return readFrom(strings.NewReader(log)) }

func readFrom(input io.Reader) ([]*profile.Rank, *Reader, error) {
	var ranks []*profile.Rank
	for reader := NewReader(input); ; {
		r, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return ranks, reader, nil
		} else if err != nil {
			return ranks, reader, err
		}
		ranks = append(ranks, r)
	}
}

func summarise(t *testing.T, log string) *profile.Summary {
	t.Helper()
	ranks, reader, err := readAll(log)
	if err != nil {
		t.Fatal(err)
	}
	s := profiletest.Summarise(ranks...)
	for _, warning := range reader.Warnings {
		s.Warn(warning.Text, warning.Ranks...)
	}
	return s
}

func stencil(size int) string {
	var ranks []*profile.Rank
	for rank := range size {
		ranks = append(ranks, profiletest.Stencil(rank, size))
	}
	return logOf(ranks...)
}

func instructions(s *profile.Summary, path string) float64 {
	total, _ := s.Counters.Count(path, "PAPI_TOT_INS")
	return total.Number
}

func TestReadsIPM098WithItsUnescapedText(t *testing.T) {
	s := summarise(t, file(t, "ipm-0.98.xml"))
	if job := s.Job; !job.ByIPM() || job.Version != "0.983" || job.Command != `./app --if "a<b && b>c"` || job.Account != "physics" || job.ID != "" {
		t.Errorf("job is %+v", job)
	}
	if send := s.Regions["a<b &c"].Calls["MPI_Send"]; send.Count != 5 || send.Bytes != 500 || send.Sent != 500 || send.Time.Sum != 2 {
		t.Errorf("MPI_Send is %+v", send)
	}
	if instructions(s, profile.WholeRun) != 1000 || len(s.Counters.Events()) != 1 || len(s.Regions) != 2 || len(s.Warnings) > 0 {
		t.Errorf("events %v, regions %v, warnings %v", s.Counters.Events(), s.Regions, s.Warnings)
	}
	terse, _, _ := strings.Cut(file(t, "ipm-0.98.xml"), "<hash")
	if s := summarise(t, terse+"</task>"); s.Calls["MPI_Send"].Bytes != profile.Unknown || s.Calls["MPI_Barrier"].Bytes != 0 {
		t.Errorf("without a table, MPI_Send is %+v", s.Calls["MPI_Send"])
	}
}

func TestReadsIPM2WithoutCountingNestedRegionsTwice(t *testing.T) {
	full := file(t, "ipm-2.0.6.xml")
	terse, _, _ := strings.Cut(full, "<hash")
	for _, log := range []string{full, terse + "</task>", strings.ReplaceAll(full, ".00000e+0", ",00000e+0")} {
		s := summarise(t, log)
		halo := "solve" + profile.RegionSeparator + "halo"
		if send := s.Calls["MPI_Isend"]; send.Count != 5 || send.Bytes != 5120 || send.Time.Sum != 1 || s.Regions[halo].Count.Sum != 3 {
			t.Errorf("MPI_Isend is %+v", send)
		}
		if len(s.Calls) != 3 || s.Calls["MPI_Wait"].Bytes != 0 || s.IO.Calls["fwrite"].Bytes != 4096 || len(s.Warnings) > 0 {
			t.Errorf("calls %v, files %v, warnings %v", s.Calls, s.IO.Calls, s.Warnings)
		}
		if got := [3]float64{instructions(s, profile.WholeRun), instructions(s, "solve"), instructions(s, halo)}; got != [3]float64{1000, 800, 100} {
			t.Errorf("instructions are %v", got)
		}
		if row := s.Rows[0]; row.Wall != 10 || row.MPI != 3 || row.FileIO != 0.25 || row.Team.Threads != 4 || row.Team.Idle != 2 || row.PeakMemory != 1<<29 {
			t.Errorf("row is %+v", row)
		}
	}
}

func TestLogCutAnywhereGivesItsWholeRanks(t *testing.T) {
	log := stencil(2)
	for end := strings.Index(log, "</calltable>"); end < len(log)-1; end++ {
		ranks, reader, err := readAll(log[:end])
		if want := strings.Count(log[:end], "</task>"); err != nil || len(ranks) != want || !reader.Truncated {
			t.Fatalf("cut at %q: %d ranks, want %d; truncated %v, %v", log[end-30:end], len(ranks), want, reader.Truncated, err)
		}
	}
}

func TestLayoutOfTheTextDoesNotMatter(t *testing.T) {
	log := stencil(30) // several buffers long
	want, _, _ := readAll(log)
	for name, input := range map[string]io.Reader{
		"a byte at a time": iotest.OneByteReader(strings.NewReader(log)),
		"after other text": strings.NewReader("Welcome to the cluster\n" + log),
	} {
		if got, _, err := readFrom(input); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %v %s", name, err, cmp.Diff(want, got))
		}
	}
	for name, replacer := range map[string]*strings.Replacer{
		"CRLF":              strings.NewReplacer("\n", "\r\n"),
		"CR":                strings.NewReplacer("\n", "\r"),
		"one line":          strings.NewReplacer("\n", ""),
		"wrapped":           strings.NewReplacer(`" `, "\"\n\t", `="`, ` = "`),
		"single quotes":     strings.NewReplacer(`"`, "'"),
		"canonical":         strings.NewReplacer(" >", ">", "></perf>", "/>", " ></perf>", "/>"),
		"padded with NULs":  strings.NewReplacer("</task>\n", "</task>\n\x00\x00\x00"),
		"comments":          strings.NewReplacer("<hash", "<!-- <hent> > --><hash", "<ipm_job", "<!DOCTYPE log>\n<ipm_job"),
		"CDATA":             strings.NewReplacer("./app -n 100", "<![CDATA[./app -n 100]]>"),
		"unknown additions": strings.NewReplacer("<hash", `<new><perf wtime="1"/></new><hash`, " count=", ` new="x" count=`),
		"joined with cat":   strings.NewReplacer("</task>\n", "</task>\n</ipm_job_profile>\n<?xml version=\"1.0\"?>\n<ipm_job_profile>"),
	} {
		got, reader, err := readAll(replacer.Replace(log))
		if diff := cmp.Diff(want, got); err != nil || diff != "" || reader.Truncated || len(reader.Warnings) > 0 {
			t.Errorf("%s: %v %v %s", name, err, reader.Warnings, diff)
		}
	}
}

func TestImpossibleValuesAreLeftOutWithAWarning(t *testing.T) {
	log := stencil(2)
	for _, c := range []struct {
		old, new, warning string
		ranks             int
		allreduce         int64
	}{
		{`<perf wtime="10"`, `<perf wtime="nan"`, "wall time", 1, 100},
		{`<perf wtime="10"`, `<perf`, "wall time", 1, 100},
		{`<perf wtime="10"`, `<perf wtime="1e300"`, "wall time", 1, 100},
		{`mtime="4" gflop`, `mtime="11" gflop`, "MPI time", 1, 100},
		{`mtime="4" gflop`, `mtime="-4" gflop`, "MPI time", 1, 100},
		{`mpi_rank="0"`, `mpi_rank="2"`, "outside the job", 1, 100},
		{`mpi_rank="0"`, `mpi_rank="x"`, "outside the job", 1, 100},
		{`<task ipm_version="2.0.6"`, `<task ipm_version`, "malformed", 1, 100},
		{"</hash>", `<hent key="0` + "\n", "malformed", 2, 200},
		{"</task>", "", "breaks off", 1, 100},
		{`wtime="9.5"`, `wtime="-9.5"`, "times for a region", 2, 200},
		{`<call name="MPI_Allreduce" count="100"`, `<call name="MPI_Allreduce" count="-100"`, "counts or times of calls", 2, 100},
		{`<call name="MPI_Allreduce" count="100"`, `<call name="MPI_Allreduce" count="many"`, "cannot be read", 2, 100},
		{`orank="1"`, `orank="70000000"`, "no rank of the job", 2, 200},
		{`index="2" >0.0625`, `index="2" >inf`, "table entries", 2, 200},
		{`index="2" >0.0625`, `index="9" >0.0625`, "does not list", 2, 200},
		{`nkey="6"`, `nkey="999999999999"`, "", 2, 200},
	} {
		if !strings.Contains(log, c.old) {
			t.Fatalf("the log has no %s", c.old)
		}
		s := summarise(t, strings.Replace(log, c.old, c.new, 1))
		if warnings := fmt.Sprint(s.Warnings); len(s.Rows) != c.ranks || s.Calls["MPI_Allreduce"].Count != c.allreduce || !strings.Contains(warnings, c.warning) {
			t.Errorf("%s: %d ranks, %d calls, warnings %s", c.new, len(s.Rows), s.Calls["MPI_Allreduce"].Count, warnings)
		}
	}
}

// endless repeats its text for ever, so a test passes only if the reader stops by itself.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(len(p)/len(e), 1))), nil
}

func TestWhatPassesALimitIsRefusedAtOnce(t *testing.T) {
	const root, task = "<ipm_job_profile>", `<ipm_job_profile><task mpi_rank="0" mpi_size="1">`
	for _, c := range []struct{ start, rest, want string }{
		{root, "<a>", "nested deeper"},
		{task, "<regions><region>", "nested deeper"},
		{root + `<a b="`, "x", "longer than the limit"},
		{task + "<cmdline>", "<", "longer than the limit"},
		{root + "<a", ` b=""`, "attributes"},
		{task, "<a/>", "elements"},
		{task + "<regions>", "<region/>", "regions"},
		{task + `<regions><region label="` + strings.Repeat("x", 5000) + `">`, " ", "name is longer"},
		{task + `<subregion index="1" parent="1"/></task>`, " ", "regions are nested"},
		{root + `<task mpi_rank="0" mpi_size="2000000000">`, " ", "2000000000 ranks"},
		{root + `<log format="2"/>`, " ", "newer goipm"},
	} {
		if _, _, err := readFrom(io.MultiReader(strings.NewReader(c.start), endless(c.rest))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s...: got %v, want %q", c.start, c.rest, err, c.want)
		}
	}
}

func TestTimesTooSmallToDivideByAreZero(t *testing.T) {
	log := strings.Replace(stencil(1), `<perf wtime="10" utime="10" stime="0" mtime="4"`, `<perf wtime="1e-320" mtime="1e-30"`, 1)
	if row := summarise(t, log).Rows[0]; row.Wall != 0 || row.MPI != 0 {
		t.Errorf("got %+v", row)
	}
}

func TestEntitiesAreNeverExpanded(t *testing.T) {
	log := strings.NewReplacer("<ipm_job", `<!DOCTYPE x [<!ENTITY a SYSTEM "testdata/ipm-0.98.xml">]><ipm_job`, "./app -n 100", "&a;").Replace(stencil(1))
	if got := summarise(t, log).Job.Command; got != "&a;" {
		t.Errorf("the command is %q", got)
	}
}

func FuzzNumbersReadAsStrconvReadsThem(f *testing.F) {
	for _, seed := range strings.Fields("0 1. .5 0.000625 1.234567891e-06 9.5367e-07 3.1e+01 1e+22 1e-23 1e-100 1e5 1e-0x 0.1234567890123456789 -1 nan 1e") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, end := plainFloat([]byte(text)); end > 0 {
			if want, err := strconv.ParseFloat(text[:end], 64); err != nil || got != want {
				t.Errorf("%q is %v, want %v, %v", text[:end], got, want, err)
			}
		}
	})
}

func FuzzEveryRankThatIsReadIsValid(f *testing.F) {
	for _, name := range []string{"format-1.xml", "ipm-0.98.xml", "ipm-2.0.6.xml"} {
		f.Add(file(f, name))
	}
	f.Fuzz(func(t *testing.T, log string) {
		ranks, _, _ := readAll(log)
		for _, r := range ranks {
			warnings := len(r.Warnings)
			if err := r.Repair(); err != nil {
				t.Errorf("%v, after warnings %q", err, r.Warnings[:warnings])
			}
			for _, e := range r.Entries {
				if e.Region >= len(r.Regions) || e.Site >= len(r.Sites) || e.Peer >= r.Job.Size || min(e.Region, e.Site, e.Thread) < 0 {
					t.Errorf("an entry is %+v", e)
				}
			}
			if again, _, err := readAll(logOf(r)); err != nil || len(again) != 1 {
				t.Errorf("written again, the rank reads as %d ranks, %v", len(again), err)
			}
		}
	})
}
