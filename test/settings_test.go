package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

func plainRun(t *testing.T, variables ...string) *harness.Run {
	t.Helper()
	return harness.Profiled(t, harness.MPICH().Case(t, "regions.c", "plain"), variables...).Succeeded()
}

func wantPatterns(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%s", pattern, text)
		}
	}
}

func logText(t *testing.T, run *harness.Run) string {
	t.Helper()
	text, err := os.ReadFile(run.Log())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestJobEndsWithOneBannerAndOneLog(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := harness.Profiled(t, mpi.Case(t, "regions.c", "plain"))
		wantPatterns(t, run.Stdout, `\A##IPM`, `^# mpi_tasks : 2 on 1 nodes +%comm +: [\d.]+`, `(?i)load balance`, regexp.QuoteMeta(run.Log()))
		if strings.Count(run.Stdout, "##IPM") != 1 || strings.Contains(run.Stdout, "[count]") || strings.Contains(run.Stderr, "goipm") {
			t.Errorf("want one terse banner and no message:\n%s%s", run.Stdout, run.Stderr)
		}
		wantPatterns(t, logText(t, run), `^<task ipm_version="2.0.6" .*mpi_rank="1"`, `^<perf .*gbyte="0\.0*[1-9]`, `^<hent .*call="MPI_Barrier".* count="5"`)
	})
}

func TestSettingsShapeTheBannerAndTheLog(t *testing.T) {
	run := plainRun(t, "IPM_REPORT=Full", "IPM_LOG=terse", "IPM_OUTFILE=mine", "IPM_HPCNAME=deep thought", "PBS_JOBID=4711.server")
	wantPatterns(t, run.Stdout, `^# MPI_Barrier +[\d.]+ +10 `, `^# region +:'solve'`)
	text := logText(t, run)
	wantPatterns(t, text, `>4711.server</job>`, `mach_name="deep.*thought"`)
	if filepath.Base(run.Log()) != "mine.ipm.xml" || strings.Contains(text, "<hent") {
		t.Errorf("want mine.ipm.xml without table entries, got %s", run.Log())
	}
	run.Report().WantCounts(t, map[string]int64{"MPI_Barrier": 10})
}

func TestCompressedLogGoesToItsFolder(t *testing.T) {
	folder := t.TempDir()
	plainRun(t, "IPM_GZIP=1", "IPM_LOGDIR="+folder, "IPM_OUTFILE=mine.ipm.xml")
	harness.Parse(t, filepath.Join(folder, "mine.ipm.xml.gz")).WantCounts(t, map[string]int64{"MPI_Barrier": 10})
}

func TestSwitchedOffJobHasNoOutputAndNoFile(t *testing.T) {
	for _, variables := range [][]string{{"IPM_OFF=1"}, {"IPM_REPORT=none", "IPM_LOG=NONE"}} {
		run := plainRun(t, variables...)
		if files, _ := os.ReadDir(run.Folder); run.Stdout+run.Stderr != "" || len(files) != 0 {
			t.Errorf("%v: got %q and the files %v", variables, run.Stdout+run.Stderr, files)
		}
	}
}

func TestBadSettingGetsOneLineAndTheDefault(t *testing.T) {
	for variable, valid := range map[string]string{"IPM_REPORT": "terse, full, none", "IPM_OFF": "0, 1"} {
		run := plainRun(t, variable+"=loud")
		wantOneMessage(t, run, variable, "loud", valid)
		wantPatterns(t, run.Stdout, `\A##IPM`, regexp.QuoteMeta(run.Log()))
	}
}

func TestDebugSaysWhatWasLoaded(t *testing.T) {
	wantPatterns(t, plainRun(t, "IPM_DEBUG=1").Stderr, `^goipm: rank 1: .*libmpich.* needs mpi-mpich.so`, `^goipm: rank 0: loaded .*core.so`)
}

func TestRelativePreloadSurvivesAChangeOfFolder(t *testing.T) {
	mpi := harness.MPICH()
	script := `cd "$0" && exec env LD_PRELOAD="$1" /usr/bin/python3 -c 'import ctypes, os; os.chdir(os.environ["IPM_LOGDIR"]); ` +
		`ctypes.CDLL("libmpich.so.12", ctypes.RTLD_GLOBAL); mpi = ctypes.CDLL(None); mpi.MPI_Init(None, None); mpi.MPI_Finalize()'`
	folder := t.TempDir()
	preload := strings.Replace(harness.Preload(), harness.Library(), "lib/libgoipm.so", 1)
	harness.In(t, folder, mpi.Launch(2, "sh", "-c", script, harness.BuildFolder(), preload), "IPM_LOGDIR="+folder).
		Report().WantCounts(t, map[string]int64{"MPI_Init": 2})
}

// The counts are those that IPM 2.0.6 and mpiP both report.
func TestLAMMPSGivesItsUsualResultAndKnownCounts(t *testing.T) {
	harness.Need(t, "lmp")
	command := harness.OpenMPI().Launch(2, "lmp", "-in", "/usr/share/lammps/examples/melt/in.melt")
	lastStep := regexp.MustCompile(`(?m)^ +250 .*`)
	run := harness.Profiled(t, command)
	got, want := lastStep.FindAllString(run.Stdout, -1), lastStep.FindAllString(harness.Bare(t, command).Succeeded().Stdout, -1)
	if len(want) != 1 || !slices.Equal(got, want) {
		t.Errorf("the last step: got %q, want %q", got, want)
	}
	report := run.Report()
	report.WantCounts(t, map[string]int64{
		"MPI_Send": 2034, "MPI_Irecv": 2034, "MPI_Wait": 2034, "MPI_Allreduce": 180, "MPI_Bcast": 128,
		"MPI_Sendrecv": 78, "MPI_Barrier": 10, "MPI_Reduce": 6, "MPI_Scan": 2,
	})
	var sent, received int64
	for _, call := range report.Calls {
		sent, received = sent+call.Sent, received+call.Received
	}
	if sent == 0 || sent != received {
		t.Errorf("%d bytes were sent and %d received", sent, received)
	}
}
