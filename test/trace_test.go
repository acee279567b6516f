package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/test/harness"
)

const traceDelay = 0.4 // trace.c's, in seconds

type traceStates struct {
	Name         string
	Site         string
	LateSender   float64 `json:"late_sender"`
	LateReceiver float64 `json:"late_receiver"`
	AtCollective float64 `json:"wait_at_collective"`
	Transfer     float64
	Unmodelled   float64
	CausedBy     []struct{ Rank int } `json:"caused_by"`
}

type traceReplay struct {
	Complete              bool
	Messages, Collectives int64
	Total                 traceStates
	Sites                 []traceStates
	Unmodelled            []struct {
		Name  string
		Count int64
	}
}

func traced(t testing.TB, command []string, variables ...string) *harness.Run {
	t.Helper()
	return harness.Profiled(t, command, append(variables, "IPM_TRACE=1")...)
}

func replayOf(t testing.TB, run *harness.Run) (*harness.Report, traceReplay) {
	t.Helper()
	var document struct{ Replay traceReplay }
	report := run.Report()
	report.Decode(t, &document)
	return report, document.Replay
}

// site returns the site of a function that waited longest.
func (r traceReplay) site(name string) traceStates {
	for _, site := range r.Sites {
		if site.Name == name {
			return site
		}
	}
	return traceStates{}
}

// ownWait returns for how long the other ranks were at a call before the late one.
func ownWait(own harness.Readings, call string, late int) (seconds float64) {
	for rank := range own {
		seconds += max(own.Sum(fmt.Sprint(call, ": arrival of ", late))-own.Sum(fmt.Sprint(call, ": arrival of ", rank)), 0)
	}
	return seconds
}

// traceTolerance is for the time between the program's reading of the clock and the call.
const traceTolerance = traceDelay / 4

func wantTracedWait(t *testing.T, site traceStates, seconds, least, most float64, cause int) {
	t.Helper()
	if seconds < least || seconds > most || least > 0 && (site.CausedBy[0].Rank != cause || !strings.Contains(site.Site, "trace.c:")) {
		t.Errorf("got %+v, want a wait of %g to %g s for rank %d", site, least, most, cause)
	}
}

func TestTheReplayNamesEachWaitAndItsCause(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := traced(t, mpi.Case(t, "trace.c", "waits"))
		report, replay := replayOf(t, run)
		own := run.Own()
		want := func(name string, seconds float64, cause int) {
			t.Helper()
			wait := ownWait(own, name, cause)
			wantTracedWait(t, replay.site(name), seconds, wait-traceTolerance, wait+ownWait(own, name, 1-cause)+traceTolerance, cause)
		}
		for name, cause := range map[string]int{"MPI_Recv": 1, "MPI_Waitany": 1, "MPI_Mprobe": 0} {
			want(name, replay.site(name).LateSender, cause)
		}
		want("MPI_Ssend", replay.site("MPI_Ssend").LateReceiver, 0)
		for name, cause := range map[string]int{"MPI_Bcast": 1, "MPI_Waitall": 0} {
			want(name, replay.site(name).AtCollective, cause)
		}
		if polls, wait := replay.site("MPI_Test"), ownWait(own, "MPI_Test", 1); wait > traceTolerance {
			wantTracedWait(t, polls, polls.LateSender, own.Sum("CPU time of polling")/100, wait+traceTolerance, 1)
		}
		// 7 barriers, the split, the broadcast and the reduction
		if report.POP.SplitMethod != "replayed" || replay.Messages != 5 || replay.Collectives != 10 || len(replay.Unmodelled) > 0 {
			t.Errorf("got method %q and %+v", report.POP.SplitMethod, replay)
		}
		var inMPI float64
		for _, call := range report.Calls {
			if strings.HasPrefix(call.Name, "MPI_") {
				inMPI += call.Seconds
			}
		}
		if total := replay.Total; math.Abs(total.LateSender+total.LateReceiver+total.AtCollective+total.Transfer-inMPI) > inMPI/1000 {
			t.Errorf("%+v does not add up to the profile's %g s", total, inMPI)
		}
	})
}

// A time namespace gives a rank a CLOCK_MONOTONIC of its own, as another host would have.
func TestTheReplayAlignsClocksThatDiffer(t *testing.T) {
	harness.Need(t, "unshare")
	if harness.Bare(t, []string{"unshare", "--time", "true"}).Status != 0 {
		harness.Missing(t, "the right to make a time namespace")
	}
	mpi := harness.OpenMPI()
	shift := `exec unshare --time --monotonic $((OMPI_COMM_WORLD_RANK % 4 * 1000)) "$@"`
	run := traced(t, mpi.Launch(5, "sh", "-c", shift, "sh", mpi.Build(t, "trace.c"), "last_is_late"))
	_, replay := replayOf(t, run)
	var doubt float64
	// On one host the time of day would align them too, so look at the offsets themselves.
	for rank, want := range []int64{0, 1000e9, 2000e9, 3000e9, 0} {
		paths, _ := filepath.Glob(filepath.Join(run.Folder, "*.ipm.trace", journal.FileName(rank)))
		data, err := os.ReadFile(strings.Join(paths, ""))
		if err != nil {
			t.Fatal(err)
		}
		index, err := journal.Scan(bytes.NewReader(data), func(*event.Event) {})
		if err != nil || len(index.Offsets) != 2 {
			t.Fatalf("rank %d: got %+v, %v", rank, index, err)
		}
		for _, offset := range index.Offsets {
			if offset.Ahead < want-offset.Error || offset.Ahead > want+offset.Error || offset.Error >= 1000e9/2 {
				t.Errorf("rank %d: got %+v, want %d ahead", rank, offset, want)
			}
			doubt += float64(offset.Error) / 1e9
		}
	}
	own, site := run.Own(), replay.site("MPI_Allreduce")
	var most float64
	for rank := range own {
		most = max(most, ownWait(own, "MPI_Allreduce", rank))
	}
	// Where the machine made another rank later still, that one is the cause.
	least := ownWait(own, "MPI_Allreduce", 4) - 4*traceTolerance - doubt
	if most > ownWait(own, "MPI_Allreduce", 4) {
		least = 0
	}
	wantTracedWait(t, site, site.AtCollective, least, most+4*traceTolerance+doubt, 4)
}

func TestTheReplayModelsFences(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		_, replay := replayOf(t, traced(t, mpi.Case(t, "trace.c", "one_sided"), "OMPI_MCA_osc=sm"))
		if got := fmt.Sprint(replay.Unmodelled); got != "[]" || replay.Collectives != 4 {
			t.Errorf("got %s and %d collectives", got, replay.Collectives)
		}
	})
}

func TestTheReplayMatchesTheMessagesOfThreads(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		_, replay := replayOf(t, traced(t, mpi.Case(t, "trace.c", "threads")))
		if got := fmt.Sprint(replay.Unmodelled); replay.Messages != 80 || got != "[{MPI_Sendrecv 40}]" || replay.Total.Unmodelled != 0 {
			t.Errorf("got %+v", replay)
		}
	})
}

func wantWholeProfileAndCutTrace(t *testing.T, report *harness.Report, stderr, cause string) {
	t.Helper()
	report.WantCounts(t, map[string]int64{"MPI_Send": 2_000_000})
	if strings.Count(stderr, cause) != 1 || !strings.Contains(strings.Join(report.Warnings, "\n"), cause) ||
		!report.Complete || report.POP.SplitMethod != "estimated" {
		t.Errorf("want one line and a warning with %q; got method %q, warnings %q and\n%s", cause, report.POP.SplitMethod, report.Warnings, stderr)
	}
}

func TestATraceThatCannotGrowLeavesTheProfileWhole(t *testing.T) {
	mpi := harness.OpenMPI()
	t.Run("its limit", func(t *testing.T) {
		run := traced(t, mpi.Case(t, "trace.c", "busy"), "IPM_TRACE_LIMIT=200kB")
		wantWholeProfileAndCutTrace(t, run.Report(), run.Stderr, "IPM_TRACE_LIMIT")
		if refusal := harness.Goipm(t, "whatif", run.Log()); refusal.Status != 1 || !strings.Contains(refusal.Stderr, "IPM_TRACE_LIMIT") {
			t.Errorf("whatif: status %d\n%s%s", refusal.Status, refusal.Stdout, refusal.Stderr)
		}
	})
	t.Run("ulimit -f", func(t *testing.T) {
		run := traced(t, mpi.Case(t, "trace.c", "small_files"))
		wantWholeProfileAndCutTrace(t, run.Report(), run.Stderr, "ulimit -f")
	})
	t.Run("a full disk", func(t *testing.T) {
		private := []string{harness.Need(t, "unshare"), "--map-root-user", "--mount"}
		if harness.Bare(t, append(private, "mount", "-t", "tmpfs", "none", ".")).Status != 0 {
			harness.Missing(t, "the right to mount a small file system")
		}
		script := `mkdir small && mount -t tmpfs -o size=2m none small && IPM_LOGDIR=small "$@" && cp -r small/* .`
		run := traced(t, append(append(private, "sh", "-c", script, "sh"), mpi.Case(t, "trace.c", "busy")...))
		wantWholeProfileAndCutTrace(t, run.Report(), run.Stderr, "more room")
	})
}

func TestTheTraceNeverWritesToADescriptorThatTheProgramTook(t *testing.T) {
	run := traced(t, harness.OpenMPI().Case(t, "trace.c", "closes"), "IPM_REPORT=none")
	if _, replay := replayOf(t, run); run.Stdout != "took 1, size 0\ntook 1, size 0\n" || !replay.Complete {
		t.Errorf("got %q and %+v", run.Stdout, replay)
	}
}

func TestTheTraceOfAKilledJobIsShownAsFarAsItGoes(t *testing.T) {
	state := t.TempDir()
	run := traced(t, harness.OpenMPI().Case(t, "trace.c", "aborts"), "IPM_STATEDIR="+state)
	log := filepath.Join(run.Folder, "recovered.ipm.xml")
	harness.Goipm(t, "recover", state, "-o", log).Succeeded()
	if _, err := os.Stat(filepath.Join(run.Folder, "recovered.ipm.trace", journal.FileName(1))); err != nil {
		t.Error("the trace is not named after the recovered log:", err)
	}
	var document struct {
		Replay struct {
			Complete bool
			Calls    int64
		}
	}
	harness.Parse(t, log).Decode(t, &document)
	if replay := document.Replay; replay.Complete || replay.Calls == 0 {
		t.Errorf("got %+v", replay)
	}
	_, path, _ := strings.Cut(harness.Goipm(t, "parse", "--format", "csv", log).Succeeded().Stdout, "\ncritical_path_sites")
	if line, _, _ := strings.Cut(path, "\n"); !strings.Contains(line, "trace.c:") {
		t.Errorf("the critical path lacks its sites: %s", line)
	}
}

func TestATraceIsNamedAfterItsLogAndFoundUnderAnotherName(t *testing.T) {
	run := traced(t, harness.OpenMPI().Case(t, "trace.c", "last_is_late"))
	traces, _ := filepath.Glob(filepath.Join(run.Folder, "*.ipm.trace"))
	if want := strings.TrimSuffix(run.Log(), ".xml") + ".trace"; len(traces) != 1 || traces[0] != want {
		t.Errorf("got %q, want %s", traces, want)
	}
	renamed := filepath.Join(run.Folder, "renamed.ipm.xml")
	if err := os.Rename(run.Log(), renamed); err != nil {
		t.Fatal(err)
	}
	if method := harness.Parse(t, renamed).POP.SplitMethod; method != "replayed" {
		t.Errorf("got %q", method)
	}
}

func TestALogWithoutItsTraceIsEstimated(t *testing.T) {
	log := filepath.Join(t.TempDir(), "alone.ipm.xml")
	if err := os.Rename(traced(t, harness.OpenMPI().Case(t, "trace.c", "last_is_late")).Log(), log); err != nil {
		t.Fatal(err)
	}
	if method := harness.Parse(t, log).POP.SplitMethod; method != "estimated" {
		t.Errorf("got %q", method)
	}
	for _, command := range [][]string{{"whatif"}, {"parse", "--format", "dot"}, {"parse", "--format", "perfetto"}} {
		if run := harness.Goipm(t, append(command, log)...); run.Status != 1 || !strings.Contains(run.Stderr, "IPM_TRACE=1") {
			t.Errorf("%v: status %d\n%s", command, run.Status, run.Stderr)
		}
	}
}

func TestATraceIsWrittenForPerfettoAndGraphviz(t *testing.T) {
	run := traced(t, harness.MPICH().Case(t, "trace.c", "waits"))
	var timeline struct{ TraceEvents []struct{ Ph, Name string } }
	if err := json.Unmarshal([]byte(harness.Goipm(t, "parse", "--format", "perfetto", "-o", "-", run.Log()).Succeeded().Stdout), &timeline); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, e := range timeline.TraceEvents {
		counts[e.Ph+" "+e.Name]++
	}
	if counts["X waits"] != 2 || counts["X MPI_Barrier"] != 14 || counts["s message"] != 5 || counts["f message"] != 5 {
		t.Errorf("got %v", counts)
	}

	graph := filepath.Join(run.Folder, "flow.dot")
	harness.Goipm(t, "parse", "-o", graph, run.Log()).Succeeded()
	drawn := harness.Bare(t, []string{"dot", "-Tsvg", graph}).Succeeded()
	if drawn.Stderr != "" || !strings.Contains(drawn.Stdout, ">loop: ") || !strings.Contains(drawn.Stdout, ">in waits<") {
		t.Errorf("dot said %q and drew\n%s", drawn.Stderr, drawn.Stdout)
	}
}

type tracePrediction struct {
	Wallclock float64
	Modelled  float64 `json:"modelled_seconds"`
	Predicted float64 `json:"predicted_seconds"`
}

func whatif(t testing.TB, log string, flags ...string) (p tracePrediction) {
	t.Helper()
	run := harness.Goipm(t, append([]string{"whatif", "--format", "json", log}, flags...)...).Succeeded()
	if err := json.Unmarshal([]byte(run.Stdout), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func tracedLAMMPS(t testing.TB) *harness.Run {
	t.Helper()
	return traced(t, harness.OpenMPI().Launch(2, harness.Need(t, "lmp"),
		"-in", harness.Program("half_box.lmp"), "-var", "balance", "1", "-log", "none", "-screen", "none"))
}

func TestTheReplayOfLAMMPSMatchesEveryMessageAndGivesItsRuntime(t *testing.T) {
	run := tracedLAMMPS(t)
	report, replay := replayOf(t, run)
	var messages int64
	for _, link := range report.Traffic {
		messages += link.Messages
	}
	if replay.Messages != messages || messages == 0 || replay.Total.Unmodelled != 0 {
		t.Errorf("matched %d of %d messages; not modelled: %v", replay.Messages, messages, replay.Unmodelled)
	}
	if p := whatif(t, run.Log()); math.Abs(p.Predicted/p.Wallclock-1) > 0.01 {
		t.Errorf("on the same machine: got %+v", p)
	}
	free := []string{"--latency", "0", "--bandwidth", "inf"}
	if once, twice := whatif(t, run.Log(), free...), whatif(t, run.Log(), append(free, "--cpu", "2x")...); math.Abs(twice.Predicted/once.Predicted-0.5) > 0.1 {
		t.Errorf("twice the speed took %g s to %g s", once.Predicted, twice.Predicted)
	}
}

func TestWhatifNamesTheFlagThatIsWrong(t *testing.T) {
	for flag, value := range map[string]string{"--latency": "1", "--bandwidth": "0GB/s", "--cpu": "-2x", "--format": "xml"} {
		if run := harness.Goipm(t, "whatif", flag, value, "app.ipm.xml"); run.Status != 1 || !strings.Contains(run.Stderr, flag+" "+value) {
			t.Errorf("%s %s: status %d\n%s", flag, value, run.Status, run.Stderr)
		}
	}
}

func BenchmarkFittedNetworkOnLAMMPS(b *testing.B) {
	for b.Loop() {
		p := whatif(b, tracedLAMMPS(b).Log())
		b.ReportMetric(p.Modelled/p.Wallclock, "replayed/real")
	}
}

func BenchmarkTraceCostPerCall(b *testing.B) {
	mpi := harness.OpenMPI()
	command := mpi.Launch(1, mpi.Build(b, "trace.c"), "cost")
	keepBest := func(best *[2]float64, run *harness.Run) {
		var send, halo float64
		if _, err := fmt.Sscanf(run.Succeeded().Stdout, "send %g\nhalo %g", &send, &halo); err != nil {
			b.Fatalf("%v in %s", err, run.Stdout)
		}
		*best = [2]float64{min(best[0], send), min(best[1], halo)}
	}
	for b.Loop() {
		bare := [2]float64{math.Inf(1), math.Inf(1)}
		profiled, both := bare, bare
		for range 5 { // a whole process can be slow, and a ratio of differences magnifies that
			keepBest(&bare, harness.Bare(b, command))
			keepBest(&profiled, harness.Profiled(b, command))
			keepBest(&both, traced(b, command))
		}
		for i, name := range []string{"send", "halo"} {
			b.ReportMetric((both[i]-bare[i])/(profiled[i]-bare[i]), name+"-traced/profiled")
			b.ReportMetric(both[i]-bare[i], name+"-ns/call")
		}
	}
}
