package test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

// unusualLaunch is a way to start a job in which MPI uses the launcher's store differently.
type unusualLaunch struct {
	name               string
	mpi                harness.MPI
	options, variables []string
	wrapper            []string // before each rank's command
	oneHostOnly        bool
}

func unusualLaunches() []unusualLaunch {
	const background, uncollected = "OMPI_MCA_pmix_base_async_modex=1", "OMPI_MCA_pmix_base_collect_data=0"
	port := []string{"-pmi-port"}
	// With a fence in the background, Open MPI 5 often fails to start over shared memory, also without the profiler.
	overTCP := []string{background, "OMPI_MCA_btl=self,tcp"}
	return []unusualLaunch{
		{name: "the PMIx inside Open MPI 4.0", mpi: harness.Conda("openmpi40")},
		{name: "Open MPI 4.0's fence in the background", mpi: harness.Conda("openmpi40"), variables: []string{background}},
		{name: "Open MPI 5's fence in the background", mpi: harness.Conda("openmpi5"), variables: overTCP},
		{name: "Open MPI 4.1 collects nothing", mpi: harness.OpenMPI(), variables: []string{uncollected}},
		{name: "Open MPI 5 collects nothing", mpi: harness.Conda("openmpi5"), variables: append(overTCP, uncollected)},
		{name: "MPICH 4.0 over a port", mpi: harness.MPICH(), options: port},
		{name: "MPICH 5 over a port", mpi: harness.Conda("mpich5"), options: port},
		// Flux speaks Hydra's protocol, and tells the number of hosts in another variable.
		{name: "MPICH 5 with Flux's variables", mpi: harness.Conda("mpich5"), oneHostOnly: true,
			wrapper: []string{"env", "-u", "MPI_LOCALNRANKS", "-u", "MPI_LOCALRANKID", "FLUX_JOB_NNODES=1"}},
	}
}

// unlessRank is a line of shell that takes the profiler from the ranks that match a pattern.
func unlessRank(pattern string) string {
	return `case $OMPI_COMM_WORLD_RANK$PMI_RANK$PMI_ID in ` + pattern + `) unset LD_PRELOAD;; esac`
}

func wantOneLine(t *testing.T, run *harness.Run, words ...string) {
	t.Helper()
	if wantSaid(t, run.Stderr, words...); strings.Count(run.Stderr, "goipm:") != 1 {
		t.Errorf("want one line of goipm's in\n%s", run.Stderr)
	}
}

func TestUnusualLaunchesGiveOneLog(t *testing.T) {
	for _, c := range unusualLaunches() {
		for _, hosts := range []string{"one host", "two hosts"} {
			if c.oneHostOnly && hosts != "one host" {
				continue
			}
			t.Run(c.name+"/"+hosts, func(t *testing.T) {
				launcher, variables := c.mpi.Launch(4), []string{"OMPI_MCA_btl_tcp_if_include=lo"}
				if hosts != "one host" {
					launcher, variables = acrossHosts(t, c.mpi)
				}
				runAfter := func(line string) *harness.Run {
					rank := []string{"sh", "-c", line + `; exec "$0"`, c.mpi.Build(t, "fates.c")}
					return harness.Profiled(t, slices.Concat(launcher, c.options, c.wrapper, rank), append(variables, c.variables...)...)
				}
				all := runAfter(":")
				if wantWholeJob(t, all.Report(), 4); strings.Contains(all.Stderr, "goipm:") {
					t.Error(all.Stderr)
				}
				// The program aborts if it meets a message of the profiler's.
				some := runAfter(unlessRank("0|3"))
				some.Report().WantCounts(t, map[string]int64{"MPI_Barrier": 2 * fatesBarriers})
				wantOneLine(t, some, "only 2 of 4")
			})
		}
	}
}

// These launchers let a rank run several MPI programs in turn, which share one store.
func TestAnEarlierProgramOfALaunchLeavesNoKeyOfPMIBehind(t *testing.T) {
	mpi := harness.Conda("mpich5")
	launcher, variables := acrossHosts(t, mpi)
	script := `IPM_OUTFILE=first "$0"; (` + unlessRank("0|3") + `; IPM_OUTFILE=second "$0"); IPM_OUTFILE=third "$0"`
	run := harness.Profiled(t, append(launcher, "-pmi-port", "sh", "-ec", script, mpi.Build(t, "fates.c")), variables...).Succeeded()
	for name, ranks := range map[string]int64{"first": 4, "second": 2, "third": 4} {
		harness.Parse(t, filepath.Join(run.Folder, name+".ipm.xml")).WantCounts(t, map[string]int64{"MPI_Barrier": ranks * fatesBarriers})
	}
}

// withoutAFence returns the variables with which Open MPI's ranks wait for nobody in MPI_Init.
func withoutAFence() []string {
	return []string{"OMPI_MCA_pmix_base_async_modex=1", "OMPI_MCA_pmix_base_collect_data=0", "OMPI_MCA_async_mpi_init=1"}
}

func TestWithoutAStoreEachRankWritesAFileOfItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		mpi       harness.MPI
		variables []string
	}{
		"no fence":                          {harness.OpenMPI(), withoutAFence()},
		"an old PMIx that collects nothing": {harness.Conda("openmpi40"), []string{"OMPI_MCA_pmix_base_collect_data=0"}},
	} {
		t.Run(name, func(t *testing.T) {
			variables := append(c.variables, "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo")
			command := c.mpi.Launch(3, c.mpi.Build(t, "fates.c"))
			run := harness.Profiled(t, command, variables...).Succeeded()
			if len(run.Logs()) != 3 {
				t.Fatalf("got the logs %q", run.Logs())
			}
			wantOneLine(t, run, "goipm parse", "IPM_ALL_RANKS")
			if wantSaid(t, run.Stdout, "is not judged", "1 of 3 ranks"); !regexp.MustCompile(`Load balance +not measured`).MatchString(run.Stdout) {
				t.Errorf("one rank speaks for the job:\n%s", run.Stdout)
			}
			wantWholeJob(t, harness.Parse(t, run.Logs()...), 3)
			wantWholeJob(t, harness.Profiled(t, command, append(variables, "IPM_ALL_RANKS=1")...).Report(), 3)
		})
	}
}

// Such a fence lets one node's ranks go on before the other's have put their keys.
func TestUnderSrunAFenceThatCollectsNothingIsNotTrusted(t *testing.T) {
	run := underSlurm(t, "OMPI_MCA_pmix_base_async_modex=1 "+srunLine(t, harness.Conda("openmpi5"), "pmix", ":"))
	wantOneLine(t, run, "IPM_ALL_RANKS")
	wantWholeJob(t, harness.Parse(t, run.Logs()...), 4)
}
