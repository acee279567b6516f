package test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"goipm/test/harness"
)

// centre is a folder that the user nobody can enter, with an installation, and a work and a log folder of nobody's.
type centre struct {
	*testing.T
	top      string
	uid, gid int
}

func (c centre) path(names ...string) string { return filepath.Join(c.top, filepath.Join(names...)) }

func (c centre) must(errs ...error) {
	c.Helper()
	if err := errors.Join(errs...); err != nil {
		c.Fatal(err)
	}
}

func newCentre(t *testing.T) centre {
	t.Helper()
	nobody, err := user.Lookup("nobody")
	if os.Geteuid() != 0 || err != nil {
		harness.Missing(t, "root, and the user nobody,")
	}
	c := centre{T: t}
	c.uid, _ = strconv.Atoi(nobody.Uid)
	c.gid, _ = strconv.Atoi(nobody.Gid)
	c.top, err = os.MkdirTemp("", "centre") //nolint:usetesting // only root can enter the test's own
	c.must(err, os.Chmod(c.top, 0o755))
	t.Cleanup(func() { _ = os.RemoveAll(c.top) })
	harness.In(t, c.top, []string{"sh", "-ec", `umask 022; mkdir -p goipm/etc/goipm; cp -a "$0"/* goipm; install "$1" fates`,
		installAndMove(t, "moved"), harness.MPICH().Build(t, "fates.c")}).Succeeded()
	c.folders("work", "logs")
	return c
}

func (c centre) folders(names ...string) {
	c.Helper()
	for _, name := range names {
		c.must(os.Mkdir(c.path(name), 0o755), os.Chown(c.path(name), c.uid, c.gid))
	}
}

func (c centre) set(lines ...string) {
	c.must(os.WriteFile(c.path("goipm/etc/goipm/epilog.conf"), []byte(strings.Join(lines, "\n")), 0o644))
}

func (c centre) preload() string {
	return strings.Replace(harness.Preload(), harness.Library(), c.path("goipm/lib/libgoipm.so"), 1)
}

func (c centre) files(folder string) (paths []string) {
	entries, err := os.ReadDir(c.path(folder))
	c.must(err)
	for _, entry := range entries {
		paths = append(paths, c.path(folder, entry.Name()))
	}
	return paths
}

func (c centre) wantNobodys(path string, mode fs.FileMode) {
	c.Helper()
	info, err := os.Lstat(path)
	c.must(err)
	if stat := info.Sys().(*syscall.Stat_t); info.Mode() != mode || int(stat.Uid) != c.uid || int(stat.Gid) != c.gid {
		c.Errorf("%s is %v of %d:%d, want %v of nobody", path, info.Mode(), stat.Uid, stat.Gid, mode)
	}
}

func TestSlurmsEpilogLeavesALogOfEachKilledJob(t *testing.T) {
	t.Parallel() // it mostly waits for Slurm
	c := newCentre(t)
	for _, program := range []string{"slurmctld", "slurmd", "sbatch", "munged", "ip", "runuser"} {
		harness.Need(t, program)
	}
	c.set("export IPM_STATEDIR=/dev/shm/site-$USER", "MESSAGES="+c.path("messages"))
	run := harness.Bare(t, []string{harness.Program("slurm.sh"), c.path("slurm"), harness.Program("killed_jobs.sh"), c.top},
		"MORE_SLURM_CONF=Epilog="+c.path("goipm/libexec/goipm/epilog")+"\nSchedulerParameters=batch_sched_delay=0",
		"UCX_TLS=self,sysv", "preload="+c.preload()).Succeeded()
	wantSaid(t, run.Stdout, "logs while job 1 runs: 1\n", "JobState=TIMEOUT\n", "idle nodes: 2\n", "drained nodes: 0\n",
		"passed over the state of user nobody in /dev/shm/site-nobody\n")
	logs, messages := c.files("logs"), fileText(t, c.path("messages"))
	if len(logs) != 2 || strings.Count(messages, "\n") != 4 {
		t.Fatalf("got the logs %q, and the messages\n%s", logs, messages)
	}
	t.Log(messages)
	for _, log := range logs {
		if c.wantNobodys(log, 0o640); !regexp.MustCompile(`/nobody\.fates\.\d+\.[0-9a-f]{16}\.ipm\.xml$`).MatchString(log) {
			t.Errorf("%s is not a usual name", log)
		}
	}
	limited, deadlocked := logs[0], logs[1] // they are named by time
	wantHosts(t, limited, "node1", "node2")
	harness.Parse(t, limited).WantCounts(t, map[string]int64{"MPI_Barrier": 2 * fatesBarriers})
	wantHosts(t, deadlocked, "node1", "node1", "node2", "node2")
	harness.Parse(t, deadlocked).WantCounts(t, map[string]int64{"MPI_Barrier": 4 * fatesBarriers})
	wantSaid(t, strings.Join(strings.Fields(strings.ReplaceAll(harness.Goipm(t, "parse", "--format", "text", deadlocked).Succeeded().Stdout, "#", "")), " "),
		"deadlock", "rank 1 waits in MPI_Recv for rank 2", "rank 3 waits in MPI_Recv for rank 0")
	if text := harness.Goipm(t, "parse", "--format", "text", limited).Succeeded().Stdout; strings.Contains(text, "deadlock") {
		t.Error(text)
	}
	wantSaid(t, harness.Goipm(t, "workload", "--format", "text", c.path("logs")).Succeeded().Stdout, "2 jobs used")
}

// abandon runs a job of nobody's whose ranks exit without MPI_Finalize, and returns their state files.
func (c centre) abandon(id string, ranks int, variables ...string) []string {
	c.Helper()
	before := c.files("state-nobody")
	harness.In(c.T, c.path("work"), slices.Concat([]string{"runuser", "-u", "nobody", "--", "sh", "-c", `umask 007; exec "$@"`, "sh"},
		harness.MPICH().Launch(ranks, "env", "LD_PRELOAD="+c.preload(), c.path("fates"), "quit")),
		append([]string{"PBS_JOBID=" + id, "IPM_STATEDIR=" + c.path("state-nobody"), "IPM_LOGDIR=" + c.path("logs")}, variables...)...)
	files := slices.DeleteFunc(c.files("state-nobody"), func(path string) bool { return slices.Contains(before, path) })
	if len(files) != ranks {
		c.Fatalf("%d ranks left %q", ranks, files)
	}
	return files
}

// epilog is called as PBS does, and returns what it said.
func (c centre) epilog(id string, variables ...string) string {
	c.Helper()
	return harness.Bare(c.T, []string{c.path("goipm/libexec/goipm/epilog"), id, "nobody"}, variables...).Succeeded().Stderr
}

func TestTheEpilog(t *testing.T) {
	t.Parallel()
	installed := newCentre(t)
	try := func(name string, test func(centre)) {
		t.Run(name, func(t *testing.T) {
			c := installed
			c.T = t
			c.must(os.RemoveAll(c.path("logs")), os.RemoveAll(c.path("state-nobody")))
			c.folders("logs", "state-nobody")
			c.set("IPM_STATEDIR=" + c.path("state-$USER"))
			test(c)
		})
	}

	try("takes only the ending job, and is silent without one", func(c centre) {
		starting := c.path("state-nobody", "z.goipm-state") // as another job's is for a moment
		c.must(os.WriteFile(starting, make([]byte, 4096), 0o600), os.Chown(starting, c.uid, c.gid))
		other := append(c.abandon("ƒ70", 1), starting)
		c.abandon("7", 1)
		if said := c.epilog("8"); said != "" || len(c.files("logs")) != 0 {
			c.Errorf("a job without state: %s", said)
		}
		c.epilog("7")
		if logs := c.files("logs"); len(logs) != 1 || !slices.Equal(c.files("state-nobody"), other) {
			c.Errorf("got the logs %q, and the state %q", logs, c.files("state-nobody"))
		}
		harness.Bare(c.T, []string{c.path("goipm/libexec/goipm/epilog")}, "FLUX_JOB_ID=f70", fmt.Sprint("FLUX_JOB_USERID=", c.uid))
		if logs := c.files("logs"); len(logs) != 2 {
			c.Errorf("with Flux's variables, got the logs %q", logs)
		}
	})

	try("joins hosts that run at once, and replaces no file", func(c centre) {
		const hosts = 6
		taken := c.path("logs", "odd\x1b[2J\n.ipm.xml.gz")
		c.must(os.WriteFile(c.path("roots"), nil, 0o644), os.Symlink(c.path("roots"), taken),
			syscall.Mkfifo(strings.Replace(taken, ".ipm", ".1.ipm", 1), 0o666))
		var all sync.WaitGroup
		states := c.abandon("7", hosts, "IPM_OUTFILE=odd\x1b[2J\n", "IPM_GZIP=1")
		said := make([]string, hosts)
		for i, state := range states {
			host := fmt.Sprint("state-nobody/", i)
			c.folders(host)
			c.must(os.Rename(state, c.path(host, filepath.Base(state))))
			all.Go(func() { said[i] = c.epilog("7", "IPM_STATEDIR="+c.path(host)) })
		}
		all.Wait()
		log := strings.Replace(taken, ".ipm", ".2.ipm", 1)
		c.wantNobodys(log, 0o660)
		if text := strings.Join(said, ""); harness.Parse(c.T, log).Ranks != hosts || len(c.files("logs")) != 3 ||
			fileText(c.T, c.path("roots")) != "" || strings.Count(text, "\n") != hosts || strings.Contains(text, "\x1b") {
			c.Errorf("got %q, and the messages %q", c.files("logs"), text)
		}
		if count := strings.Count(harness.Bare(c.T, []string{"zcat", log}).Stdout, "<task "); count != hosts {
			c.Errorf("the log has %d ranks of %d", count, hosts)
		}
	})

	try("keeps a log that the run itself wrote", func(c centre) {
		// A second link keeps the state, as a kill just after the log does.
		harness.In(c.T, c.path("work"), slices.Concat([]string{"runuser", "-u", "nobody", "--", "sh", "-ec", `"$@" >out &
			until grep -qs ^ready out; do sleep 0.1; done
			ln "$IPM_STATEDIR"/* kept; touch stop; wait $!; rm stop; mv kept "$IPM_STATEDIR/kept.goipm-state"`, "sh"},
			harness.MPICH().Launch(1, "env", "LD_PRELOAD="+c.preload(), c.path("fates"), "lag")),
			"PBS_JOBID=7", "IPM_STATEDIR="+c.path("state-nobody"), "IPM_LOGDIR="+c.path("logs"), "IPM_OUTFILE=own").Succeeded()
		before, err := os.Stat(c.path("logs/own.ipm.xml"))
		c.must(err)
		said := c.epilog("7")
		after, err := os.Stat(c.path("logs/own.ipm.xml"))
		if c.must(err); !os.SameFile(before, after) || len(c.files("logs")) != 1 || len(c.files("state-nobody")) != 0 {
			c.Errorf("the log was replaced, or %q or %q are too many; it said %s", c.files("logs"), c.files("state-nobody"), said)
		}
	})

	try("writes only where the user can", func(c centre) {
		closed := c.path("logs", "closed")
		c.must(os.Mkdir(closed, 0o700), os.Chmod(closed, 0o775), os.Symlink(closed, c.path("logs", "link")))
		c.abandon("7", 1, "IPM_LOGDIR="+closed)
		c.abandon("7", 1, "IPM_LOGDIR="+c.path("logs", "link"))
		if said := c.epilog("7"); strings.Count(said, "permission denied") != 2 || len(c.files("logs/closed")) != 0 || len(c.files("state-nobody")) != 2 {
			c.Errorf("got %q, and the messages\n%s", c.files("logs/closed"), said)
		}
		said := harness.Bare(c.T, []string{c.path("goipm/libexec/goipm/epilog")}, "SLURM_JOB_ID=7", "SLURM_JOB_USER=root",
			fmt.Sprint("SLURM_JOB_UID=", c.uid), fmt.Sprint("SLURM_JOB_GID=", c.gid), "IPM_STATEDIR="+c.path("state-nobody")).Stderr
		if strings.Count(said, "permission denied") != 2 {
			c.Errorf("the groups went by the name, not the ID: %s", said)
		}
	})

	try("passes over all that is not the user's state", func(c centre) {
		whole := []byte(fileText(c.T, c.abandon("7", 1)[0]))
		name := func(stem string) string { return c.path("state-nobody", stem+".goipm-state") }
		own := func(stem string, content []byte, size int64) {
			c.must(os.WriteFile(name(stem), content, 0o600), os.Truncate(name(stem), size), os.Chown(name(stem), c.uid, c.gid))
		}
		roots := c.abandon("7", 1)[0]
		c.must(os.Rename(roots, c.path("roots-state")), os.Chown(c.path("roots-state"), 0, 0), os.Chmod(c.path("roots-state"), 0o644),
			os.Symlink(c.path("roots-state"), name("symbolic")), os.Link(c.path("roots-state"), name("hard")),
			syscall.Mkfifo(name("fifo"), 0o666), os.Chown(name("fifo"), c.uid, c.gid), os.Mkdir(name("folder"), 0o777),
			os.Symlink("/dev/zero", name("device")), os.Symlink(name("loop"), name("loop")))
		own("0 sparse", whole, 8<<30)
		own("0 vast", whole, 1<<40)
		own("0\x1b]0;title\a\ngoipm: job 1: forged", []byte("junk"), 4)
		own("cut", whole, 100)
		for i := range 3000 {
			own(fmt.Sprint("junk", i), []byte("junk"), 4)
		}
		said := c.epilog("7")
		wantSaid(c.T, said, "recovered rank 0 of 1", "more than 256 MB", `\x1b]0;title\x07\x0agoipm`, "left out 2994 more")
		if len(c.files("logs")) != 1 || strings.Count(said, "\n") != 12 || strings.ContainsAny(said, "\x1b\a") {
			c.Errorf("got %q, and the messages %q", c.files("logs"), said)
		}
	})

	try("has nothing of root's, and ends with the epilog", func(c centre) {
		c.stall()
		c.set("IPM_STATEDIR="+c.path("state-$USER"), "TIME_LIMIT=60")
		secret, err := os.Open(c.path("goipm/etc/goipm/epilog.conf"))
		c.must(err)
		defer secret.Close() //nolint:errcheck // it was only read
		epilog := exec.Command(c.path("goipm/libexec/goipm/epilog"), "7", "nobody")
		epilog.Dir, epilog.Env, epilog.ExtraFiles = c.top, []string{"SECRET=1"}, []*os.File{secret, secret}
		epilog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: &syscall.Credential{Groups: []uint32{0, 4321}}, AmbientCaps: []uintptr{1}}
		c.must(epilog.Start())
		worker := c.worker()
		wantSaid(c.T, fileText(c.T, worker+"/status"), "Uid:"+strings.Repeat(fmt.Sprint("\t", c.uid), 4), "Gid:"+strings.Repeat(fmt.Sprint("\t", c.gid), 4),
			fmt.Sprint("Groups:\t", c.gid, " \n"), "CapInh:\t0000000000000000", "CapPrm:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1")
		held := harness.Bare(c.T, []string{"sh", "-c", `cat "$0/environ"; readlink "$0/cwd" "$0"/fd/*`, worker}).Stdout
		if strings.Contains(held, "SECRET") || strings.Contains(held, "epilog.conf") || !strings.Contains(held, "\x00/\n") {
			c.Errorf("the worker has %q", held)
		}
		c.must(syscall.Kill(-epilog.Process.Pid, syscall.SIGKILL))
		_ = epilog.Wait() // it was killed
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Readlink(worker + "/exe"); err != nil {
				break
			} else if time.Since(start) > 20*time.Second {
				c.Fatal("the worker has outlived the epilog")
			}
		}
		parts, _ := filepath.Glob(c.path("logs/*.parts/rank*"))
		harness.Parse(c.T, parts...).WantCounts(c.T, map[string]int64{"MPI_Barrier": fatesBarriers})
	})

	try("ends at its limit, even if nobody reads its stderr", func(c centre) {
		c.stall()
		c.set("IPM_STATEDIR="+c.path("state-$USER"), "TIME_LIMIT=1")
		wantSaid(c.T, c.epilog("7"), "stopped after 1s")
		unread, full, err := os.Pipe()
		c.must(err)
		defer unread.Close() //nolint:errcheck // it was not used
		defer full.Close()   //nolint:errcheck // nor is this read
		room, err := unix.FcntlInt(full.Fd(), unix.F_GETPIPE_SZ, 0)
		c.must(err)
		_, err = full.Write(make([]byte, room))
		patience, cancel := context.WithTimeout(c.Context(), 40*time.Second)
		defer cancel()
		epilog := exec.CommandContext(patience, c.path("goipm/libexec/goipm/epilog"), "7", "no such user")
		epilog.Stderr = full
		c.must(err, epilog.Run())
	})

	try("uses no file that a user could have changed", func(c centre) {
		settings, roots := c.path("goipm/etc/goipm/epilog.conf"), c.path("private", "messages")
		c.must(os.Chown(settings, c.uid, c.gid))
		wantSaid(c.T, c.epilog("7"), "epilog.conf is not root's")
		c.must(os.Chown(settings, 0, 0), os.Chmod(settings, 0o664))
		wantSaid(c.T, c.epilog("7"), "can change "+settings)
		c.must(os.Chmod(settings, 0o644), os.Mkdir(c.path("private"), 0o700), os.Mkdir(c.path("sticky"), 0o700), os.Chmod(c.path("sticky"), fs.ModeSticky|0o777),
			os.Symlink("../private", c.path("logs/link")), os.Symlink("private", c.path("link")))
		for folder, want := range map[string]string{"logs/link": "logs is not root's", "sticky": "can write in", "link": ""} {
			c.set("MESSAGES=" + c.path(folder, "messages"))
			wantSaid(c.T, harness.Bare(c.T, []string{c.path("goipm/libexec/goipm/epilog"), "7", "no such user"}).Succeeded().Stderr, want)
		}
		if text := fileText(c.T, roots); strings.Count(text, "\n") != 1 || len(c.files("sticky")) != 0 {
			c.Errorf("got %q, and the messages %q", c.files("sticky"), text)
		}
	})

	try("exits with 0 whatever is wrong", func(c centre) {
		script := c.path("goipm/libexec/goipm/epilog")
		wantSaid(c.T, harness.Bare(c.T, []string{script}).Succeeded().Stderr, "no scheduler")
		wantSaid(c.T, harness.Bare(c.T, []string{script, "7", "no such user"}).Succeeded().Stderr, "does not know the user")
		wantSaid(c.T, harness.Bare(c.T, []string{script}, "LSB_JOBID=7", "SLURM_JOB_ID=7", "SLURM_JOB_UID=1").Succeeded().Stderr, "cannot trust")
		c.set("TIME_LIMIT=soon")
		wantSaid(c.T, c.epilog("7"), "number of seconds")
	})

	try("is not needed for root to be careful", func(c centre) {
		c.abandon("7", 1)
		listed := harness.Bare(c.T, []string{c.path("goipm/bin/goipm"), "recover", "--list"}, "USER=root", "IPM_STATEDIR="+c.path("state-root"))
		wantSaid(c.T, listed.Stderr, "passed over the state of user nobody in "+c.path("state-nobody"))
		c.must(os.Chmod(c.path("state-nobody"), 0o777))
		wantSaid(c.T, harness.Goipm(c.T, "recover", "--list", c.path("state-nobody")).Stderr, "passed over the state of user nobody")
		link := c.path("logs", "link.ipm.xml")
		c.must(os.Chmod(c.path("state-nobody"), 0o700), os.WriteFile(c.path("roots"), nil, 0o644), os.Symlink(c.path("roots"), link), os.Lchown(link, c.uid, c.gid))
		wantSaid(c.T, harness.Goipm(c.T, "recover", c.path("state-nobody"), "-o", link).Stderr, "another user's link")
		if text := fileText(c.T, c.path("roots")); text != "" {
			c.Errorf("root's file has %d bytes", len(text))
		}
	})
}

// stall leaves a run of job 7 whose worker gets stuck at the log: opening a file waits up to 45 seconds for another process's lease.
func (c centre) stall() {
	c.Helper()
	c.abandon("7", 1, "IPM_OUTFILE=slow")
	log := c.path("logs/slow.ipm.xml")
	leased, err := os.OpenFile(log, os.O_RDWR|os.O_CREATE, 0o600)
	c.must(err)
	c.Cleanup(func() { _ = leased.Close() })
	_, err = leased.WriteString("x")
	c.must(err, leased.Chown(c.uid, c.gid))
	_, err = unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	c.must(err)
}

// worker returns the folder in /proc of this installation's worker, once it has left its part of the log.
func (c centre) worker() string {
	c.Helper()
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(10 * time.Millisecond) {
		if parts, _ := filepath.Glob(c.path("logs/*.parts/rank*")); len(parts) == 0 {
			continue
		}
		links, _ := filepath.Glob("/proc/[0-9]*/exe")
		for _, link := range links {
			target, _ := os.Readlink(link)
			if command, _ := os.ReadFile(filepath.Dir(link) + "/cmdline"); target == c.path("goipm/bin/goipm") && strings.Contains(string(command), "--worker") {
				return filepath.Dir(link)
			}
		}
	}
	c.Fatal("there is no worker")
	return ""
}
