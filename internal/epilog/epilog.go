// Package epilog writes the logs of a job's killed runs when the scheduler ends the job. The process that stays root
// opens nothing of the user's: it starts a worker that becomes the user, limits its time, and escapes what it says.
package epilog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"goipm/report/safetext"
)

const mostLines, longestLine = 40, 1024

// Run serves the job that the scheduler's variables name, or the arguments as PBS gives them. worker is the arguments
// with which this executable calls Work. An error is returned only if it could not be said in the site's own place.
func Run(settingsFile string, arguments, worker []string, out io.Writer) error {
	site, err := readSettings(settingsFile)
	if err != nil {
		return err
	}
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

// readLines reads to the end, and keeps the start of the first lines.
func readLines(text io.Reader) (lines []string) {
	reader := bufio.NewReaderSize(text, longestLine)
	for continues := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return lines
		}
		if !continues && len(lines) < mostLines {
			lines = append(lines, string(line))
		}
		continues = more
	}
}

func (s settings) say(out io.Writer, job string, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	start := "goipm:"
	if s.messages != "" {
		file, err := os.OpenFile(s.messages, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
		if err != nil {
			return fmt.Errorf("%w; MESSAGES must name a file in a folder of root's", err)
		}
		defer file.Close() //nolint:errcheck // there is nobody to tell
		host, _ := os.Hostname()
		out, start = file, time.Now().Format(time.RFC3339)+" "+host
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(safetext.Line(fmt.Sprintf("%s job %s: %s", start, job, line)) + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}
