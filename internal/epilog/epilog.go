// Package epilog writes the logs of a job's killed runs when the scheduler ends the job. The process that stays root
// opens nothing of the user's: it starts a worker that becomes the user, limits its time, and escapes what it says.
package epilog

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is the time past the limit for saying what happened. PBS's stderr is the job's, which its user can block.
const grace = 2 * time.Second

// Run serves the job that the scheduler's variables name, or the arguments as PBS gives them. worker is the arguments
// with which this executable calls Work. An error is returned only if it could not be said in the site's own place.
// The process ends soon after the time limit, wherever it is then.
func Run(settingsFile string, arguments, worker []string, out io.Writer) error {
	site, err := readSettings(settingsFile)
	if err != nil {
		return err
	}
	time.AfterFunc(site.timeLimit+grace, func() { os.Exit(1) })
	job, err := endingJob(arguments, os.Getenv, os.Geteuid() == 0)
	if err != nil {
		return err
	}
	limit, cancel := context.WithTimeout(context.Background(), site.timeLimit)
	defer cancel()
	lines, err := supervise(limit, job, site, worker)
	if limit.Err() != nil {
		lines = append(lines, fmt.Sprintf("stopped after %v, which is TIME_LIMIT in %s", site.timeLimit, settingsFile))
	} else if err != nil {
		lines = append(lines, err.Error())
	}
	return site.say(out, job.id, lines)
}

// supervise does not wait for a worker that it has killed, since one that is stuck in a file system may never end.
func supervise(limit context.Context, job job, site settings, arguments []string) (lines []string, err error) {
	who, err := job.account(limit)
	if err != nil {
		return nil, err
	}
	orders, err := json.Marshal(order{Job: job.id, Element: job.element, User: who, Folders: site.folders(who, os.Getenv)})
	if err != nil {
		return nil, err
	}
	said, speak, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer said.Close() //nolint:errcheck // it was only read
	worker := exec.Command("/proc/self/exe", arguments...)
	worker.Args[0], worker.Dir, worker.Env = "goipm", "/", []string{"GOMAXPROCS=2", "GOMEMLIMIT=1GiB", "GOTRACEBACK=none"}
	worker.Stdin, worker.Stdout, worker.Stderr = bytes.NewReader(orders), speak, speak
	worker.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from root's terminal
	err = startConfined(worker)
	_ = speak.Close() // the worker has its own
	if err != nil {
		return nil, err
	}
	deadline, _ := limit.Deadline()
	if err = said.SetReadDeadline(deadline); err == nil {
		lines = readLines(said)
	}
	ended := make(chan error, 1)
	go func() { ended <- worker.Wait() }()
	select {
	case err = <-ended:
	case <-limit.Done():
		_ = worker.Process.Kill() // it may have just ended
	}
	return lines, err
}
