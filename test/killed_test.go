package test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"goipm/test/harness"
)

const livePatience = 2 * time.Minute

// liveJob is a run of fates.c whose ranks have all said that they are ready.
type liveJob struct {
	t             *testing.T
	launcher      *exec.Cmd
	folder, state string
	pids          []int // by rank
}

func startLiveJob(t *testing.T, mpi harness.MPI, ranks int, fate string, variables ...string) *liveJob {
	t.Helper()
	return startLive(t, mpi.Launch(ranks, mpi.Build(t, "fates.c"), fate), ranks, variables...)
}

// startLive returns when each rank has printed "ready", its number and its process ID.
func startLive(t *testing.T, command []string, ranks int, variables ...string) *liveJob {
	t.Helper()
	job := &liveJob{t: t, folder: t.TempDir(), state: t.TempDir(), pids: make([]int, ranks)}
	job.launcher = exec.Command(harness.Need(t, command[0]), command[1:]...)
	job.launcher.Dir = job.folder
	job.launcher.Env = harness.Environment(harness.Profiling(t, append(variables, "IPM_STATEDIR="+job.state)...)...)
	output, err := job.launcher.StdoutPipe()
	if err == nil {
		err = job.launcher.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	limit := time.AfterFunc(livePatience, func() { _ = job.launcher.Process.Signal(syscall.SIGTERM) })
	t.Cleanup(func() {
		limit.Stop()
		_ = job.launcher.Process.Signal(syscall.SIGTERM)
		_ = job.launcher.Wait()
	})
	for lines := bufio.NewScanner(output); slices.Contains(job.pids, 0); {
		var rank, pid int
		if !lines.Scan() {
			t.Fatal("the job ended before it was ready")
		}
		if _, err := fmt.Sscanf(lines.Text(), "ready %d %d", &rank, &pid); err == nil {
			job.pids[rank] = pid
		}
	}
	return job
}

// kill stops all ranks first, so that none sees another die.
func (j *liveJob) kill() {
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, pid := range j.pids {
			_ = syscall.Kill(pid, signal)
		}
	}
	// Open MPI 4's launcher sometimes hangs in its own end when ranks die in MPI_Init.
	hung := time.AfterFunc(5*time.Second, func() { _ = j.launcher.Process.Kill() })
	defer hung.Stop()
	_ = j.launcher.Wait()
	j.await("ended", "recover", "--list")
}

// await repeats a goipm command on the job's state until its output matches.
func (j *liveJob) await(pattern string, arguments ...string) string {
	j.t.Helper()
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		output := harness.Goipm(j.t, append(arguments, j.state)...).Succeeded().Stdout
		if regexp.MustCompile(pattern).MatchString(output) {
			return output
		}
		if time.Since(start) > livePatience/2 {
			j.t.Fatalf("%s does not match\n%s", pattern, output)
		}
	}
}

func recovered(t *testing.T, arguments ...string) *harness.Report {
	t.Helper()
	report := harness.Goipm(t, append([]string{"recover"}, arguments...)...).Report()
	if report.Complete {
		t.Error("the log is not marked incomplete")
	}
	return report
}

func wantPending(t *testing.T, report *harness.Report, want ...string) {
	t.Helper()
	var got []string
	for _, p := range report.Pending {
		text := fmt.Sprint(p.Rank, " ", p.Call)
		if p.Peer != nil {
			text += fmt.Sprint(" ", *p.Peer)
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("pending: got %q, want %q", got, want)
	}
}

func stateFiles(folder string) []string {
	files, _ := filepath.Glob(filepath.Join(folder, "*.goipm-state"))
	return files
}

func TestADeadlockIsSeenLiveAndAfterTheKill(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		const cycle = "rank 0 waits in MPI_Recv for rank 1, rank 1 waits in MPI_Recv for rank 2, rank 2 waits in MPI_Recv for rank 0"
		job := startLiveJob(t, mpi, 3, "ring")
		wantSaid(t, job.await("DEADLOCK: "+cycle, "top"), "fates.c:")
		job.kill()
		report := recovered(t, job.state)
		report.WantCounts(t, map[string]int64{"MPI_Barrier": 3 * fatesBarriers, "MPI_Recv": 0})
		wantPending(t, report, "0 MPI_Recv 1", "1 MPI_Recv 2", "2 MPI_Recv 0")
		wantSaid(t, strings.Join(report.Warnings, "\n"), "time of the kill is not recorded", cycle)

		told := recovered(t, job.state, "--ended", "now", "--remove")
		wantSaid(t, strings.Join(told.Warnings, "\n"), "deadlock: "+cycle)
		if told.Wallclock < 2 || len(stateFiles(job.state)) > 0 {
			t.Errorf("got %g s, and the files %q", told.Wallclock, stateFiles(job.state))
		}
	})
}

func TestAJobKilledInMPIInitIsAnMPIJobWithoutEfficiencies(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		job := startLiveJob(t, mpi, 3, "absent")
		job.await(`(?s)3 ranks.*\n0 [^\n]*MPI_Init.*\n1 [^\n]*MPI_Init`, "top")
		job.kill()
		for _, flags := range [][]string{nil, {"--ended", "now"}} {
			report := recovered(t, append(flags, job.state)...)
			wantPending(t, report, "0 MPI_Init", "1 MPI_Init")
			var document struct {
				Verdict string
				Job     struct {
					UsesMPI bool `json:"uses_mpi"`
				}
			}
			report.Decode(t, &document)
			if report.Ranks != 3 || !document.Job.UsesMPI || report.Wallclock != 0 || report.POP.Additive["parallel"] != nil || len(report.Findings) > 0 {
				t.Errorf("got %+v and %+v", report.POP, document)
			}
			wantSaid(t, document.Verdict, "stopped with ranks 0-1 inside MPI_Init")
		}
	})
}

// Without a fence, a rank leaves MPI_Init whether or not the others do.
func TestARankKilledInMPIInitJoinsThoseThatGotFurther(t *testing.T) {
	mpi, state := harness.OpenMPI(), t.TempDir()
	tool := mpi.Build(t, "slow_init.c", "-DLIBRARY", "-shared", "-fPIC")
	harness.Profiled(t, mpi.Case(t, "slow_init.c"), append(withoutAFence(), "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo",
		"LD_PRELOAD="+harness.Preload()+" "+tool, "IPM_STATEDIR="+state)...)
	wantPending(t, recovered(t, state), "0 MPI_Abort", "1 MPI_Init")
}

func TestRecoverKnowsItsOwnJobUnderEveryScheduler(t *testing.T) {
	state := t.TempDir()
	jobs := [][]string{
		{"PBS_JOBID=11.server"}, {"LSB_JOBID=12", "LSB_JOBINDEX=1"}, {"LSB_JOBID=12", "LSB_JOBINDEX=2"}, {"FLUX_JOB_ID=f13"},
		{"JOB_ID=14", "SGE_TASK_ID=1"}, {"JOB_ID=14", "SGE_TASK_ID=2"}, {"OAR_JOB_ID=15"},
	}
	mpi := harness.MPICH() // which, unlike Open MPI's launcher, does not take these for an allocation
	for i, variables := range jobs {
		command := append(append([]string{"env"}, variables...), mpi.Build(t, "fates.c"), "quit", fmt.Sprint("run", i))
		harness.Profiled(t, mpi.Launch(2, command...), "IPM_STATEDIR="+state)
	}
	want := func(i int, variables []string, flags ...string) {
		t.Helper()
		command := append([]string{filepath.Join(harness.BuildFolder(), "bin", "goipm"), "recover", state}, flags...)
		if log := fileText(t, harness.Bare(t, command, variables...).Log()); !strings.Contains(log, fmt.Sprint("quit run", i)) {
			t.Errorf("with %q and %q it recovered another run than number %d", variables, flags, i)
		}
	}
	for i, variables := range jobs {
		want(i, variables)
	}
	want(0, nil, "--job", "11")
	want(1, jobs[1], "--job", "12")
}

func TestARankThatHasReachedFinalizeIsPartOfADeadlock(t *testing.T) {
	startLiveJob(t, harness.OpenMPI(), 2, "forgotten").
		await("DEADLOCK: rank 0 waits in MPI_Recv for rank 1, rank 1 waits in MPI_Finalize for rank 0", "top")
}

func TestTopShowsWhoHoldsUpAHealthyJob(t *testing.T) {
	job := startLiveJob(t, harness.OpenMPI(), 2, "lag")
	screen := job.await(`(?s)Load imbalance: [^\n]*rank 1.*\n0 [^\n]*MPI_Allreduce[^\n]*rank 1.*\n1 [^\n]*\(computing\)`, "top")
	if wantSaid(t, screen, "2 ranks", "MPI ", "efficiency: parallel"); strings.Contains(screen, "DEADLOCK") {
		t.Error(screen)
	}
	if err := os.WriteFile(filepath.Join(job.folder, "stop"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := job.launcher.Wait(); err != nil || len(stateFiles(job.state)) > 0 {
		t.Errorf("the job ended with %v, and left %q", err, stateFiles(job.state))
	}
	if run := harness.Goipm(t, "top", job.state); run.Status != 1 || !strings.Contains(run.Stderr, job.state) {
		t.Errorf("with no job: exit status %d\n%s", run.Status, run.Stderr)
	}
}

func TestAJobThatEndsBadlyIsRecovered(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, fate := range []string{"crash", "abort", "exit"} {
			t.Run(fate, func(t *testing.T) {
				state := t.TempDir()
				if run := harness.Profiled(t, mpi.Case(t, "fates.c", fate), "IPM_STATEDIR="+state); run.Status == 0 {
					t.Error("the job's failure was hidden")
				}
				report := recovered(t, state)
				report.WantCounts(t, map[string]int64{"MPI_Barrier": 2 * fatesBarriers})
				want := []string{"0 MPI_Recv 1"}
				if fate == "abort" {
					want = append(want, "1 MPI_Abort")
				}
				wantPending(t, report, want...)
			})
		}
	})
}

// Such a rank spends a good part of its time in drains, so some of these kills fall into one.
func TestAKillAtAnyMomentLosesNoCall(t *testing.T) {
	const ranks = 4
	for range 5 {
		job := startLiveJob(t, harness.OpenMPI(), ranks, "race")
		job.kill()
		var returned int64
		for rank := range ranks {
			returned += int64(binary.NativeEndian.Uint64([]byte(fileText(t, filepath.Join(job.folder, fmt.Sprint("count.", rank))))))
		}
		// A rank may have recorded a call that has not yet returned to it.
		if got := recovered(t, job.state).Call("MPI_Send").Count; got < returned || got > returned+ranks {
			t.Errorf("got %d calls, where %d had returned", got, returned)
		}
	}
}

func TestStateFromSeveralHostsGivesOneLog(t *testing.T) {
	mpi := harness.OpenMPI()
	job := startLiveJob(t, mpi, 3, "ring")
	job.await("DEADLOCK", "top")
	job.kill()
	var folders []string
	for i, file := range stateFiles(job.state) {
		folders = append(folders, filepath.Join(job.state, fmt.Sprint(i)))
		if err := os.Mkdir(folders[i], 0o700); err != nil || os.Rename(file, filepath.Join(folders[i], filepath.Base(file))) != nil {
			t.Fatalf("cannot move %s", file)
		}
	}
	want := []string{"0 MPI_Recv 1", "1 MPI_Recv 2", "2 MPI_Recv 0"}
	wantPending(t, recovered(t, folders...), want...)
	wantSaid(t, strings.Join(recovered(t, folders[:2]...).Warnings, "\n"), "2 of the job's 3 ranks")

	// The fourth host has no state, and two processes share each.
	run := harness.Bare(t, mpi.Launch(8, "sh", "-c", `exec "$0" recover "$1/$((OMPI_COMM_WORLD_RANK % 4))" -o all.ipm.xml.gz`,
		filepath.Join(harness.BuildFolder(), "bin", "goipm"), job.state))
	wantPending(t, run.Report(), want...)
	if left, _ := os.ReadDir(run.Folder); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestSlurmsNodesAreWatchedAndRecoveredThroughSrun(t *testing.T) {
	run := underSlurm(t, `
		LD_PRELOAD=$preload srun --mpi=pmi2 -N 2 --ntasks-per-node=2 "$1" ring >ready &
		for try in $(seq 60); do
			goipm top -- srun --jobid=1 --overlap -N 2 --ntasks-per-node=1 >screen || true
			if grep -q DEADLOCK screen; then break; fi
			sleep 1
		done
		cat screen
		scancel 1
		wait
		srun -N 2 --ntasks-per-node=1 goipm recover --job 1 -o killed.ipm.xml`, harness.MPICH().Build(t, "fates.c"))
	wantSaid(t, run.Stdout, "DEADLOCK", "job 1, 4 ranks", "node1", "node2")
	wantPending(t, run.Report(), "0 MPI_Recv 1", "1 MPI_Recv 2", "2 MPI_Recv 3", "3 MPI_Recv 0")
	wantHosts(t, run.Log(), "node1", "node1", "node2", "node2")
}

// inOwnMounts runs a shell script that may mount file systems, which no other process sees.
func inOwnMounts(t *testing.T, script string, command []string, variables ...string) *harness.Run {
	t.Helper()
	return harness.Profiled(t, append([]string{"unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"}, command...), variables...)
}

func TestAStateFolderThatIsFullOrUnusableCostsOneLine(t *testing.T) {
	job := harness.OpenMPI().Case(t, "fates.c")
	for name, script := range map[string]string{
		"full":        `mount -t tmpfs -o size=4k tmpfs "$IPM_STATEDIR"; head -c 4096 /dev/zero >"$IPM_STATEDIR/other"; "$@"`,
		"nearly full": `mount -t tmpfs -o size=64k tmpfs "$IPM_STATEDIR"; "$@"`,
		"read-only":   `mount -t tmpfs -o ro tmpfs "$IPM_STATEDIR"; "$@"`,
		"no folder":   `IPM_STATEDIR=/dev/null/state "$@"`,
	} {
		t.Run(name, func(t *testing.T) {
			run := inOwnMounts(t, script, job)
			wantWholeJob(t, run.Report(), 2)
			if wantSaid(t, run.Stderr, "IPM_STATEDIR"); strings.Count(run.Stderr, "\n") != 1 {
				t.Errorf("stderr is\n%s", run.Stderr)
			}
		})
	}
}

func TestTheDefaultStateFolderIsPrivate(t *testing.T) {
	run := inOwnMounts(t, `mount -t tmpfs tmpfs /dev/shm; umask 0; "$@" >/dev/null || stat -c %a /dev/shm/goipm-0 /dev/shm/goipm-0/*`,
		harness.OpenMPI().Case(t, "fates.c", "exit"), "IPM_STATEDIR=").Succeeded()
	if run.Stdout != "700\n600\n600\n" {
		t.Errorf("got the modes\n%s", run.Stdout)
	}
}

func TestADefaultStateFolderThatIsNotPrivateIsPassedOver(t *testing.T) {
	for _, plant := range []string{"mkdir -m 777 /dev/shm/goipm-0", `ln -s "$PWD" /dev/shm/goipm-0`} {
		// The next folder is /tmp's, which is shared with the machine, so the job must end well.
		run := inOwnMounts(t, `mount -t tmpfs tmpfs /dev/shm; `+plant+`; "$@"`, harness.OpenMPI().Case(t, "fates.c"), "IPM_STATEDIR=", "IPM_DEBUG=1")
		wantSaid(t, run.Succeeded().Stderr, "the state is in /tmp/goipm-0/")
	}
}

func TestOnlyOldStateOfEndedJobsIsClearedAway(t *testing.T) {
	state := t.TempDir()
	plant := func(name string, age time.Duration) string {
		then := time.Now().Add(-age)
		path := filepath.Join(state, fmt.Sprint(then.Unix(), name))
		if os.WriteFile(path, nil, 0o600) != nil || os.Chtimes(path, then, then) != nil {
			t.Fatalf("cannot make %s", path)
		}
		return path
	}
	const day = 24 * time.Hour
	plant(".1.0.old.goipm-state", 8*day)
	kept := []string{plant(".notes", 10*day), plant(".2.0.running.goipm-state", 9*day), plant(".3.0.young.goipm-state", 6*day)}
	running, err := os.Open(kept[1])
	if err != nil || syscall.Flock(int(running.Fd()), syscall.LOCK_SH) != nil {
		t.Fatalf("cannot lock %s", kept[1])
	}
	t.Cleanup(func() { _ = running.Close() })
	harness.Profiled(t, harness.OpenMPI().Case(t, "fates.c"), "IPM_STATEDIR="+state).Succeeded()
	if left, _ := filepath.Glob(filepath.Join(state, "*")); !slices.Equal(left, kept) {
		t.Errorf("got %q, want %q", left, kept)
	}
}
