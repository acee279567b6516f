package workload_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"

	"goipm/internal/version"
	"goipm/report/html/page/pagetest"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/workload"
	"goipm/report/xmllog"
)

var update = flag.Bool("update", false, "write the sample of the cache's format")

// job is a run of whole hours in which every rank spends the share mpi in 1,000 sends of a kibibyte.
type job struct {
	program, user string
	month         time.Month
	ranks         int
	hours, mpi    float64
}

func (j job) rank(rank int) *profile.Rank {
	r := profiletest.Rank(rank, j.ranks, profile.Seconds(3600*j.hours))
	r.Start = time.Date(2024, j.month, 2, 0, 0, 0, 0, time.UTC)
	r.End = r.Start.Add(time.Duration(j.hours) * time.Hour)
	r.Job.Command, r.Job.Executable, r.Job.User, r.Job.Start, r.Job.End = j.program, "", j.user, r.Start, r.End
	profiletest.Record(r, profile.Entry{Call: "MPI_Send", Peer: (rank + 1) % j.ranks, Size: 1024, Flow: profile.Sends, Count: 1000, Time: r.Wall * profile.Seconds(j.mpi)})
	return r
}

func logOf(ranks ...*profile.Rank) []byte {
	text := xmllog.AppendHeader(nil, &ranks[0].Job)
	for _, r := range ranks {
		text = xmllog.AppendRank(text, r, false)
	}
	return xmllog.AppendFooter(text, profiletest.Summarise(ranks...))
}

func (j job) log() []byte {
	var ranks []*profile.Rank
	for rank := range j.ranks {
		ranks = append(ranks, j.rank(rank))
	}
	return logOf(ranks...)
}

func save(t testing.TB, folder, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func packed(t testing.TB, z *gzip.Writer, text []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	z.Reset(&out)
	if _, err := z.Write(text); errors.Join(err, z.Close()) != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// site has 40 core hours, of which 12 are lost. Its names sort one way as
// strings and another in a walk, where a/ comes before a-1.
func site(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	save(t, folder, "a-1.ipm.xml.gz", packed(t, gzip.NewWriter(nil), job{"lmp", "bo", time.March, 4, 2, 0.25}.log()))
	save(t, folder, "a/2.ipm.xml", job{"./bin/lmp -in x", "al", time.March, 2, 8, 0.125}.log())
	save(t, folder, "al.1712345678.123456.0", job{"pw.x", "al", time.April, 4, 4, 0.5}.log())
	return folder
}

func scan(t testing.TB, folder string, options workload.Options) *workload.Summary {
	t.Helper()
	var s workload.Summary
	if err := s.Scan(context.Background(), folder, options); err != nil {
		t.Fatal(err)
	}
	return &s
}

func csvOf(t *testing.T, s *workload.Summary) string {
	t.Helper()
	var out strings.Builder
	if err := s.WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(out.String(), s.Folders[0]+"/", "")
}

func TestHoursAndEfficiencyByApplicationUserSizeAndMonth(t *testing.T) {
	s := scan(t, site(t), workload.Options{})
	for i := range s.Wasteful {
		s.Wasteful[i].Cause = "" // the wording of findings is not this package's
	}
	const want = `table,name,jobs,core_hours,lost_core_hours,parallel,load_balance,communication,size_limit,calls,bytes,application,user,job_id,start,ranks,cores,note
total,,3,40,12,0.7,1,0.7,,,,,,,,,,
application,lmp,2,24,4,0.833333333,1,0.833333333,,,,,,,,,,
application,pw.x,1,16,8,0.5,1,0.5,,,,,,,,,,
user,al,2,32,10,0.6875,1,0.6875,,,,,,,,,,
user,bo,1,8,2,0.75,1,0.75,,,,,,,,,,
job_size,2 cores,1,16,2,0.875,1,0.875,,,,,,,,,,
job_size,3 to 4 cores,2,24,10,0.583333333,1,0.583333333,,,,,,,,,,
month,2024-03,2,24,4,0.833333333,1,0.833333333,,,,,,,,,,
month,2024-04,1,16,8,0.5,1,0.5,,,,,,,,,,
call,MPI_Send,3,12,,,,,,10000,10240000,,,,,,,
message_size,MPI_Send,,12,,,,,1024,10000,10240000,,,,,,,
wasteful_job,al.1712345678.123456.0,1,16,8,0.5,1,0.5,,,,pw.x,al,4711,2024-04-02T00:00:00Z,4,4,
wasteful_job,a/2.ipm.xml,1,16,2,0.875,1,0.875,,,,lmp,al,4711,2024-03-02T00:00:00Z,2,2,
wasteful_job,a-1.ipm.xml.gz,1,8,2,0.75,1,0.75,,,,lmp,bo,4711,2024-03-02T00:00:00Z,4,4,
`
	// These columns and rows were there first, and stay where they are.
	var got string
	for line := range strings.Lines(csvOf(t, s)) {
		if !strings.HasPrefix(line, "note,") {
			got += strings.Join(strings.Split(strings.TrimSpace(line), ",")[:18], ",") + "\n"
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if want := "3 jobs used 40.0 core hours at a parallel efficiency of 70.0%; of the 12.0 hours lost, 66.7% went to pw.x."; s.Verdict() != want {
		t.Error(s.Verdict())
	}
}

func TestBadFilesAreListedAndCostNoOther(t *testing.T) {
	folder := site(t)
	for name, content := range map[string]string{"empty.xml": "", "notes": "hello", "report.ipm.html": "<html>", ".half-written": "<", "1.ipm.trace/0.journal": "x"} {
		save(t, folder, name, []byte(content))
	}
	if err := errors.Join(os.Symlink("gone", filepath.Join(folder, "link.xml")), os.Symlink(".", filepath.Join(folder, "loop"))); err != nil {
		t.Fatal(err)
	}
	s := scan(t, folder, workload.Options{})
	var names []string
	for _, file := range s.Skipped {
		if names = append(names, filepath.Base(file.Path)); file.Reason == "" || strings.Contains(file.Reason, folder) {
			t.Errorf("%s was skipped as %q", file.Path, file.Reason)
		}
	}
	if !slices.Equal(names, []string{"empty.xml", "link.xml", "loop", "notes"}) || s.Total.CoreHours != 40 {
		t.Errorf("skipped %q, and counted %v hours", names, s.Total.CoreHours)
	}
}

func TestJobInPiecesCountsOnceAndWhole(t *testing.T) {
	j := job{"app", "al", time.May, 4, 1, 0.5}
	apart, cut := t.TempDir(), t.TempDir()
	for rank := range j.ranks {
		save(t, apart, fmt.Sprint(rank, ".ipm.xml"), logOf(j.rank(rank)))
	}
	save(t, cut, "cut.ipm.xml", j.log()[:bytes.LastIndex(j.log(), []byte("<task "))+20])
	for _, folder := range []string{apart, cut} {
		if s := scan(t, folder, workload.Options{}); s.Total.Jobs != 1 || s.Total.CoreHours != 4 || s.Total.Lost != 2 || s.Total.LoadBalance.Value().Known {
			t.Errorf("got %+v", s.Total)
		}
	}
}

func TestCopiesAreNoted(t *testing.T) {
	folder := site(t)
	save(t, folder, "copy.xml", job{"lmp", "bo", time.March, 4, 2, 0.25}.log())
	if notes := scan(t, folder, workload.Options{}).Notes(); len(notes) == 0 || !strings.Contains(notes[0], "copy.xml") {
		t.Errorf("got %q", notes)
	}
}

func TestOnlyWhatIsNewIsReadAgain(t *testing.T) {
	folder, options := site(t), workload.Options{Cache: filepath.Join(t.TempDir(), "new", "cache")}
	expect := func(when string, read, cached int) {
		t.Helper()
		s := scan(t, folder, options)
		if s.Read != read || s.Cached != cached || len(s.Warnings) > 0 {
			t.Errorf("%s: %d read and %d cached, want %d and %d; %q", when, s.Read, s.Cached, read, cached, s.Warnings)
		}
		if diff := cmp.Diff(csvOf(t, scan(t, folder, workload.Options{Workers: 1})), csvOf(t, s)); diff != "" {
			t.Errorf("%s (-without the cache +with it):\n%s", when, diff)
		}
	}
	expect("at first", 3, 0)
	expect("again", 0, 3)
	save(t, folder, "a/1.ipm.xml", job{"new", "cy", time.June, 1, 1, 0}.log())
	save(t, folder, "a/2.ipm.xml", job{"changed", "al", time.March, 3, 8, 0.125}.log())
	expect("with one new and one changed", 2, 2)
	if err := os.Remove(filepath.Join(folder, "a-1.ipm.xml.gz")); err != nil {
		t.Fatal(err)
	}
	expect("with one gone", 0, 3)

	good, err := os.ReadFile(options.Cache)
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(good)
	flipped[len(flipped)-20] ^= 1
	for when, content := range map[string][]byte{
		"cut off": good[:len(good)/2], "empty": nil, "damaged": flipped, "of another format": bytes.Replace(good, []byte("cache 4 "), []byte("cache 0 "), 1),
	} {
		save(t, filepath.Dir(options.Cache), "cache", content)
		expect("with a cache that is "+when, 3, 0)
	}
}

// Earlier formats have the causes that earlier rules gave, such as load imbalance for a slower core.
func TestOnlyTheSampleOfTodaysCacheIsUsed(t *testing.T) {
	// The file is no log, so its job can come only from the cache.
	folder, content := t.TempDir(), bytes.Repeat([]byte{' '}, 1<<16)
	saveLog := func(content []byte) {
		if err := os.Chtimes(save(t, folder, "a.ipm.xml", content), time.Time{}, time.Unix(1e9, 0)); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		log := step{"lmp", "bo", "1", 0, true}.log()
		saveLog(append(log, content[len(log):]...))
		scan(t, folder, workload.Options{Cache: "testdata/cache-4"})
	}
	saveLog(content)
	for format := 1; format <= 4; format++ {
		kept, err := os.ReadFile(fmt.Sprint("testdata/cache-", format))
		if err != nil {
			t.Fatal(err)
		}
		_, records, _ := bytes.Cut(kept, []byte("\n"))
		cache := save(t, t.TempDir(), "cache", append(fmt.Appendln(nil, "goipm workload cache", format, version.Number), records...))
		s := scan(t, folder, workload.Options{Cache: cache})
		if format < 4 && s.Cached != 0 || format == 4 && (s.Users["bo"] == nil || s.Total.Lost != 1 || s.Calls["MPI_Send"].Count != 2000 ||
			s.Total.Allocated.CoreHours != 8 || s.Wasteful[0].Hosts == "" || !s.Wasteful[0].Run.Comparable()) {
			t.Errorf("format %d: got %+v", format, s)
		}
	}
}

// mixed has a whole job of 2 hours at 75%, and one of 8 at 50% whose log is cut off after 2 of its 8 ranks.
func mixed(t *testing.T) string {
	t.Helper()
	folder, cut := t.TempDir(), job{"app", "al", time.May, 8, 1, 0.5}
	save(t, folder, "cut.xml", bytes.Join(bytes.SplitAfter(cut.log(), []byte("</task>"))[:2], nil))
	save(t, folder, "whole.xml", job{"app", "bo", time.May, 2, 1, 0.25}.log())
	return folder
}

func TestExtrapolatedJobIsNotShownAsMeasured(t *testing.T) {
	s := scan(t, mixed(t), workload.Options{})
	var text, encoded strings.Builder
	if err := errors.Join(s.WriteText(&text), s.WriteJSON(&encoded)); err != nil {
		t.Fatal(err)
	}
	const remark = "60.0% extrapolated; balance, communication cover 20.0%"
	for _, want := range []string{
		"2 jobs used ~10.0 core hours at a parallel efficiency of ~55.0%",
		"app 2 ~10.0 ~100.0% ~4.50 ~55.0% 100.0% 75.0% " + remark,
		"bo 1 2.00 ~20.0% 0.500 75.0% 100.0% 75.0% By job size",
		"extrapolated from 2 of 8 ranks",
		"MPI_Send 2 100.0% 4,000 1.50 37.5%", // of the 4 hours whose calls are in the logs
	} {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
			t.Errorf("the text lacks %q:\n%s", want, text.String())
		}
	}
	if csv := csvOf(t, s); !strings.Contains(csv, `application,app,2,10,4.5,0.55,1,0.75,,,,,,,,,,"`+remark) || !strings.Contains(csv, "extrapolated from 2 of 8 ranks") {
		t.Errorf("the CSV lacks the remarks:\n%s", csv)
	}
	type row struct {
		Extrapolated float64 `json:"extrapolated_core_hours"`
		Covers       float64 `json:"load_balance_covers"`
		Present      int     `json:"ranks_present"`
		Estimates    []string
	}
	type document struct {
		Total    row
		Wasteful []row `json:"wasteful_job"`
	}
	var got document
	if err := json.Unmarshal([]byte(encoded.String()), &got); err != nil {
		t.Fatal(err)
	}
	estimates := []string{"core_hours", "lost_core_hours", "parallel"}
	if diff := cmp.Diff(document{row{6, 0.2, 0, estimates}, []row{{0, 0, 2, estimates}, {0, 0, 2, nil}}}, got); diff != "" {
		t.Errorf("the JSON (-want +got):\n%s", diff)
	}
}

func TestCallsOfAJobWhoseMPIModuleFailedAreNotCounted(t *testing.T) {
	folder, j := t.TempDir(), job{"app", "al", time.May, 2, 1, 0.5}
	failed := j.rank(1)
	failed.Failed = []string{profile.ModuleMPI}
	save(t, folder, "failed.xml", logOf(j.rank(0), failed))
	if s := scan(t, folder, workload.Options{}); len(s.Calls) > 0 || s.Total.CoreHours != 2 || s.Total.Parallel.Value().Known {
		t.Errorf("calls %v, total %+v", s.Calls, s.Total)
	}
}

func TestLargeLogsDoNotHoldOneAnotherUp(t *testing.T) {
	folder, j := t.TempDir(), job{"app", "al", time.May, 1, 1, 0.5}
	// So many names make a log large, and each waits for its turn.
	large := bytes.Replace(j.log(), []byte("</task>"), []byte("<io>"+strings.Repeat(`<io_file path="`+strings.Repeat("x", 1<<20)+`"/>`, 18)+"</io></task>"), 1)
	for i := range 6 {
		save(t, folder, fmt.Sprint(i), packed(t, gzip.NewWriter(nil), [][]byte{large, j.log()}[i%2]))
	}
	if s := scan(t, folder, workload.Options{Workers: 2}); s.Total.Jobs != 6 {
		t.Errorf("%d jobs, skipped %v", s.Total.Jobs, s.Skipped)
	}
}

func TestInterruptedScanKeepsItsWork(t *testing.T) {
	folder, options := t.TempDir(), workload.Options{Cache: filepath.Join(t.TempDir(), "cache"), Workers: 1}
	const logs = 400 // more than the scan reads ahead
	for i := range logs {
		save(t, folder, fmt.Sprint(i), job{"app", "al", time.May, 1, float64(i + 1), 0}.log())
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	options.Progress = func(int64, int64) { cancel() }
	var first workload.Summary
	if err := first.Scan(ctx, folder, options); !errors.Is(err, context.Canceled) || first.Read == 0 || first.Read == logs {
		t.Fatalf("%d were read; %v", first.Read, err)
	}
	if second := scan(t, folder, options); second.Cached != first.Read || second.Total.Jobs != logs {
		t.Errorf("%d were read, then %d cached of %d", first.Read, second.Cached, second.Total.Jobs)
	}
}

func TestCacheNeverReplacesAnotherFile(t *testing.T) {
	folder := site(t)
	var s workload.Summary
	if err := s.Scan(context.Background(), folder, workload.Options{Cache: filepath.Join(folder, "a/2.ipm.xml")}); err == nil || !strings.Contains(err.Error(), "not a cache") {
		t.Errorf("got %v", err)
	}
	if s := scan(t, folder, workload.Options{Cache: filepath.Join(folder, "a/2.ipm.xml", "cache")}); s.Total.Jobs != 3 || len(s.Warnings) != 1 {
		t.Errorf("with a cache that cannot be written: %d jobs, %q", s.Total.Jobs, s.Warnings)
	}
}

func TestPageHasEveryBreakdown(t *testing.T) {
	folder := site(t)
	save(t, folder, "hostile", job{"app", pagetest.Hostile, time.May, 1, 100, 0.5}.log())
	save(t, folder, "<img src=x>", nil)
	var out bytes.Buffer
	if err := scan(t, folder, workload.Options{}).WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	b := pagetest.Start(t)
	b.Open(out.Bytes())
	want := []string{"By application", "By user", "By job size", "By month", "Jobs that waste the most", "MPI functions", "Skipped files"}
	if got := b.Texts("h2"); !slices.Equal(got, want) {
		t.Errorf("the sections are %q", got)
	}
	if got := b.Texts("#by-user tbody tr:first-child td"); !slices.Equal(got, []string{pagetest.Hostile, "1", "100", "71.4%", "50.0", "50.0%", "100.0%", "50.0%"}) {
		t.Errorf("the largest user is %q", got)
	}
}

func TestHoursOfUntimedPollsAreAnEstimate(t *testing.T) {
	folder, r := t.TempDir(), job{"app", "al", time.May, 1, 1, 0.5}.rank(0)
	profiletest.Record(r, profile.Entry{Call: "MPI_Test", Peer: profile.NoPeer, Flow: profile.FindsNothing, Count: 100, Untimed: 90, Time: 1})
	save(t, folder, "1.ipm.xml", logOf(r))
	if calls := scan(t, folder, workload.Options{}).Calls; !calls["MPI_Test"].Estimate || calls["MPI_Send"].Estimate {
		t.Errorf("got %+v and %+v", calls["MPI_Test"], calls["MPI_Send"])
	}
}

func TestCoresThatWaitForBusyGPUsAreNotWasted(t *testing.T) {
	type step = profiletest.GPUStep
	for _, want := range []struct {
		step     step
		parallel float64
		cause    string
		ofGPUs   bool
	}{
		{step{Compute: 0.02, Kernel: 0.98}, 0.98, "", true},
		{step{Copy: 0.4, Kernel: 0.6}, 0.6, "GPU copies", true},
		{step{Compute: 0.98, Kernel: 0.02}, 0.98, "", false},
	} {
		folder := t.TempDir()
		save(t, folder, "1.ipm.xml", logOf(profiletest.Offloading(2, 1800, func(int) step { return want.step })...))
		s := scan(t, folder, workload.Options{})
		noted := strings.Contains(strings.Join(s.Notes(), " "), "Judged by their GPUs: 1 log")
		if got := s.Wasteful[0]; math.Abs(s.Total.Lost-(1-want.parallel)) > 1e-6 || got.Cause != want.cause || got.OfGPUs != want.ofGPUs || noted != want.ofGPUs {
			t.Errorf("%+v: lost %v of a core hour, for %q, with the notes %q", want, s.Total.Lost, got.Cause, s.Notes())
		}
	}
}
