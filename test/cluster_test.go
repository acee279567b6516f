package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

// fatesBarriers is how many barriers each rank of fates.c makes, whatever its fate.
const fatesBarriers = 10

func wantWholeJob(t *testing.T, report *harness.Report, ranks int) {
	t.Helper()
	if report.Ranks != ranks || !report.Complete {
		t.Errorf("got %d ranks, complete: %v; want all of %d\n%q", report.Ranks, report.Complete, ranks, report.Warnings)
	}
	report.WantCounts(t, map[string]int64{"MPI_Barrier": int64(ranks * fatesBarriers), "MPI_Isend": int64(ranks)})
}

func wantSaid(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func wantHosts(t *testing.T, log string, want ...string) {
	t.Helper()
	var hosts []string
	for _, match := range regexp.MustCompile(`<host [^>]*>([^<]*)<`).FindAllStringSubmatch(fileText(t, log), -1) {
		hosts = append(hosts, match[1])
	}
	if !slices.Equal(hosts, want) {
		t.Errorf("the ranks ran on %q, want %q", hosts, want)
	}
}

// launchEach returns the command that runs one rank of program for each set of variables.
func launchEach(mpi harness.MPI, program string, variables ...[]string) []string {
	command := []string{mpi.Launcher}
	for _, own := range variables {
		command = slices.Concat(command, []string{"-n", "1", "env"}, own, []string{program, ":"})
	}
	return command[:len(command)-1]
}

// acrossHosts returns a launcher that starts four ranks on the hosts node2 and node3, both of which are this machine.
func acrossHosts(t *testing.T, mpi harness.MPI) (launcher, variables []string) {
	t.Helper()
	login := harness.Program("login.sh")
	if !strings.HasPrefix(mpi.Name, "openmpi") {
		return []string{mpi.Launcher, "-launcher", "rsh", "-launcher-exec", login, "-hosts", "127.0.0.2:2,127.0.0.3:2", "-n", "4"},
			[]string{"UCX_TLS=self,sysv"} // over TCP, MPICH 4.0 may hang in MPI_Finalize all by itself
	}
	launcher = []string{mpi.Launcher, "--host", "127.0.0.2:2,127.0.0.3:2", "--bind-to", "none", "-n", "4"}
	variables = []string{"OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo", "OMPI_MCA_plm_rsh_agent=" + login, "OMPI_MCA_plm_rsh_no_tree_spawn=1"}
	if mpi.Name == "openmpi5" {
		harness.Need(t, "ip")
		launcher = append([]string{harness.Program("offline.sh")}, launcher...)
		variables = append(variables, "OMPI_MCA_oob_tcp_if_include=near", "OMPI_MCA_btl_tcp_if_include=near",
			"PRTE_MCA_plm_ssh_agent="+login, "PRTE_MCA_plm_ssh_no_tree_spawn=1")
	}
	return launcher, variables
}

func TestRanksOnOtherHostsAreProfiled(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		launcher, variables := acrossHosts(t, mpi)
		run := harness.Profiled(t, append(launcher, mpi.Build(t, "fates.c")), append(variables, "IPM_OUTFILE=far")...)
		wantWholeJob(t, run.Report(), 4)
		wantHosts(t, filepath.Join(run.Folder, "far.ipm.xml"), "node2", "node2", "node3", "node3")
	})
}

func TestForwardingKeepsWhatTheUserForwards(t *testing.T) {
	const script = "echo $THEIRS $IPM_HPCNAME $LD_PRELOAD; sleep 1" // Open MPI 5 can hang when processes end at once
	tuning := filepath.Join(t.TempDir(), "tuning")
	if err := os.WriteFile(tuning, []byte("-x THEIRS\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	harness.Each(t, []harness.MPI{harness.OpenMPI(), harness.Conda("openmpi5")}, func(t *testing.T, mpi harness.MPI) {
		for name, c := range map[string]struct {
			options   []string
			variables []string
			want      string
		}{
			"-x":        {options: []string{"-x", "THEIRS"}, want: "1 ours"},
			"-x ours":   {options: []string{"-x", "THEIRS", "-x", "IPM_HPCNAME=chosen"}, want: "1 chosen"},
			"env_list":  {variables: []string{"OMPI_MCA_mca_base_env_list=THEIRS"}, want: "1 ours"},
			"tune":      {options: []string{"--tune", tuning}, want: "1 ours"},
			"bare name": {variables: []string{"LD_PRELOAD=" + strings.Replace(harness.Preload(), harness.Library(), "libgoipm.so", 1), "LD_LIBRARY_PATH=" + filepath.Dir(harness.Library())}, want: "ours"},
		} {
			launcher, variables := acrossHosts(t, mpi)
			run := harness.Profiled(t, slices.Concat(launcher, c.options, []string{"sh", "-c", script}),
				slices.Concat(variables, c.variables, []string{"THEIRS=1", "IPM_HPCNAME=ours"})...).Succeeded()
			if want := strings.Repeat(c.want+" "+harness.Preload()+"\n", 4); run.Stdout != want {
				t.Errorf("%s: got\n%s%swant\n%s", name, run.Stdout, run.Stderr, want)
			}
		}
	})
}

func TestAJobWithRanksThatLackTheLibraryEndsNormally(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, pattern := range []string{"x-", "-x", "-x--xx"} {
			var variables [][]string
			for _, mark := range pattern {
				variables = append(variables, map[rune][]string{'x': harness.Profiling(t)}[mark])
			}
			run := harness.Bare(t, launchEach(mpi, mpi.Build(t, "fates.c"), variables...))
			report := run.Report()
			report.WantCounts(t, map[string]int64{"MPI_Barrier": int64(strings.Count(pattern, "x") * fatesBarriers)})
			if report.Complete || strings.Count(run.Stderr, "goipm:") != 1 || !strings.Contains(run.Stderr, "LD_PRELOAD") {
				t.Errorf("%s: complete: %v, and stderr is\n%s", pattern, report.Complete, run.Stderr)
			}
		}
	})
}

func TestAWholeHostMayLackTheLibrary(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		launcher, variables := acrossHosts(t, mpi)
		run := harness.Profiled(t, append(launcher, "sh", "-c", `[ "$(hostname)" = node3 ] || unset LD_PRELOAD; exec "$0"`, mpi.Build(t, "fates.c")), variables...)
		wantHosts(t, run.Log(), "node3", "node3")
		wantSaid(t, run.Stderr, "2 of 4", "LD_PRELOAD")
	})
}

func TestRanksWhoseSettingsDifferEndTogether(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := harness.Profiled(t, launchEach(mpi, mpi.Build(t, "fates.c"),
			[]string{"IPM_LOGWRITER=parallel", "IPM_OUTFILE=first"},
			[]string{"IPM_LOGWRITER=serial", "IPM_GZIP=1", "IPM_ALL_RANKS=1", "IPM_TRACE=1"},
			[]string{"IPM_LOG=none", "IPM_REPORT=none", "IPM_LOGDIR=/dev/null/logs"},
			[]string{"IPM_MODULES=counters"},
			[]string{"IPM_OFF=1"}))
		if filepath.Base(run.Log()) != "first.ipm.xml" {
			t.Errorf("the log is %s", run.Log())
		}
		run.Report().WantCounts(t, map[string]int64{"MPI_Barrier": 3 * fatesBarriers})
	})
}

func TestASingletonIsAWholeJob(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		wantWholeJob(t, harness.Profiled(t, []string{mpi.Build(t, "fates.c")}).Report(), 1)
	})
}

func TestASpawnedJobFindsItsOwnRanks(t *testing.T) {
	harness.Each(t, []harness.MPI{harness.Conda("openmpi5"), harness.Conda("mpich5")}, func(t *testing.T, mpi harness.MPI) {
		var sizes []int
		for _, log := range harness.Profiled(t, mpi.Case(t, "fates.c", "spawn"), "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo").Succeeded().Logs() {
			report := harness.Parse(t, log)
			wantWholeJob(t, report, report.Ranks)
			sizes = append(sizes, report.Ranks)
		}
		if slices.Sort(sizes); !slices.Equal(sizes, []int{2, 3}) {
			t.Errorf("got logs of %v ranks, want 2 and 3", sizes)
		}
	})
}

func TestBothWritersLogEveryRank(t *testing.T) {
	for mpi, ranks := range map[string]int{"openmpi": 64, "mpich": 5} {
		mpi := map[string]harness.MPI{"openmpi": harness.OpenMPI(), "mpich": harness.MPICH()}[mpi]
		for _, writer := range []string{"serial", "parallel"} {
			t.Run(fmt.Sprint(mpi.Name, "/", writer), func(t *testing.T) {
				report := harness.Profiled(t, mpi.Launch(ranks, mpi.Build(t, "fates.c")), "IPM_LOGWRITER="+writer).Report()
				wantWholeJob(t, report, ranks)
				if report.LogWriter != writer || len(report.Traffic) != ranks {
					t.Errorf("got the writer %q and %d pairs", report.LogWriter, len(report.Traffic))
				}
			})
		}
	}
}

// underSlurm runs a shell script beside a Slurm of two nodes. $preload is the value for LD_PRELOAD.
func underSlurm(t *testing.T, script string, arguments ...string) *harness.Run {
	t.Helper()
	for _, program := range []string{"slurmctld", "slurmd", "srun", "munged", "ip"} {
		harness.Need(t, program)
	}
	if os.Geteuid() != 0 {
		harness.Missing(t, "root, which Slurm's daemons need,")
	}
	folder, err := os.MkdirTemp("", "slurm") //nolint:usetesting // a path with the name of the test is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return harness.Bare(t, append([]string{harness.Program("slurm.sh"), folder, "sh", "-ec", script, "sh"}, arguments...),
		"OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo", "UCX_TLS=self,sysv", "preload="+harness.Preload(),
		"PATH="+filepath.Join(harness.BuildFolder(), "bin")+":"+os.Getenv("PATH")).Succeeded()
}

// srunLine returns a line of shell that runs fates.c on two ranks of each node, after a line of each rank's own.
func srunLine(t *testing.T, mpi harness.MPI, plugin, rankLine string) string {
	t.Helper()
	var tool string
	if plugin == "pmix" {
		tool = mpi.Build(t, "start_together.c", "-shared", "-fPIC")
	}
	return fmt.Sprintf(`LD_PRELOAD=$preload srun --mpi=%s -N 2 --ntasks-per-node=2 sh -c '%s; LD_PRELOAD="$LD_PRELOAD $1" exec "$0"' '%s' '%s'`,
		plugin, rankLine, mpi.Build(t, "fates.c"), tool)
}

func TestSrun(t *testing.T) {
	for _, c := range []struct {
		mpi    harness.MPI
		plugin string
	}{{harness.OpenMPI(), "pmix"}, {harness.Conda("openmpi5"), "pmix"}, {harness.MPICH(), "pmi2"}, {harness.Conda("mpich5"), "pmi2"}} {
		t.Run(c.mpi.Name, func(t *testing.T) {
			run := underSlurm(t, "IPM_OUTFILE=all "+srunLine(t, c.mpi, c.plugin, ":")+
				"\nIPM_OUTFILE=odd "+srunLine(t, c.mpi, c.plugin, "[ $((SLURM_PROCID % 2)) = 1 ] || unset LD_PRELOAD"))
			all := filepath.Join(run.Folder, "all.ipm.xml")
			wantWholeJob(t, harness.Parse(t, all), 4)
			wantHosts(t, all, "node1", "node1", "node2", "node2")
			wantSaid(t, fileText(t, all), ">1</job>")
			wantHosts(t, filepath.Join(run.Folder, "odd.ipm.xml"), "node1", "node2")
		})
	}
}

// None of the MPIs here speaks PMI-2, which those that are built on Slurm's library do.
func TestRanksAreFoundOverPMI2(t *testing.T) {
	if _, err := os.Stat("/usr/include/slurm/pmi2.h"); err != nil {
		harness.Missing(t, "libpmi2")
	}
	program := harness.Build(t, "gcc", "pmi2.c", "-lpmi2", harness.Library())
	if run := underSlurm(t, `LD_PRELOAD=$preload srun --mpi=pmi2 -N 2 --ntasks-per-node=2 "$1"`, program); run.Stdout != "-x-x\n-x-x\n" {
		t.Errorf("got\n%s%s", run.Stdout, run.Stderr)
	}
}
