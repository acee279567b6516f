package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"goipm/internal/install"
	"goipm/internal/launch"
	"goipm/report/safetext"
)

// maxReports spares a script that ran a thousand programs as many pages.
const maxReports = 10

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [--] COMMAND [ARGUMENT...]",
		Short: "Profile a command and write its report",
		Long: `Run runs a command with the profiler preloaded, writes the HTML report of its
log, and names that on the standard error. The command may be a launcher, a
script, or a program with or without MPI; shells, launchers and the small tools
that a script runs stay silent.

The command keeps its standard input and output and gets the signals sent to
goipm, and its exit status is goipm's. IPM_ variables apply as usual.`,
		Example: `  goipm run -- mpirun -n 4 ./app
  goipm run -- python3 analyse.py
  IPM_REPORT=full goipm run -- ./job.sh`,
		DisableFlagsInUseLine: true,
		RunE:                  runProfiled,
	}
	command.Flags().SetInterspersed(false)
	return command
}

func runProfiled(command *cobra.Command, words []string) error {
	if len(words) == 0 {
		return errors.New("name the command to profile, as in goipm run -- mpirun -n 2 ./app")
	}
	library, err := install.Library()
	if err != nil {
		return err
	}
	run, err := launch.Prepare(words, os.Environ(), library)
	if err != nil {
		return err
	}
	say := func(format string, args ...any) {
		command.PrintErrln("goipm:", safetext.Line(fmt.Sprintf(format, args...)))
	}
	ending, err := run.Wait()
	if err != nil {
		cause, status := whyNotStarted(err)
		say("cannot run %s: %s", words[0], cause)
		return exitWith(status)
	}

	signal.Ignore(syscall.SIGPIPE) // a closed stderr must cost neither the report nor the exit status
	if ending.Signal != 0 {
		say("%s was ended by signal %d (%s)", words[0], ending.Signal, ending.Signal)
	}
	jobs := run.Logs()
	if why := whyNoLog(run, ending); len(jobs) == 0 && why != "" {
		say("there is no report, since no log appeared in %s: %s", run.Folder(), why)
	}
	if len(jobs) > maxReports {
		say("%d logs appeared in %s; these are the reports of %d, and goipm parse LOG writes any other", len(jobs), run.Folder(), maxReports)
	}
	for _, logs := range jobs[:min(len(jobs), maxReports)] {
		if path, err := writeHTMLReport(command, logs...); err != nil {
			say("cannot write the report: %v", err)
		} else {
			say("the report is %s", path)
		}
	}
	return endAs(ending)
}

// whyNotStarted returns the exit status that a shell would give.
func whyNotStarted(err error) (cause string, status int) {
	if errors.Is(err, exec.ErrNotFound) {
		return "it is not on the PATH; write ./NAME for a program in this folder", 127
	}
	status = 126
	if errors.Is(err, fs.ErrNotExist) {
		status = 127
	}
	if errors.Is(err, syscall.ENOEXEC) {
		return "it is neither a program for this machine nor a script that starts with #!", status
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error(), status
}

// whyNoLog returns "" if the user asked for none.
func whyNoLog(run *launch.Run, ending launch.Ending) string {
	switch {
	case run.Settings.Log == "none":
		return ""
	case run.IsOn("IPM_OFF"):
		return "IPM_OFF is set"
	case ending.Status != 0:
		return "the command failed; goipm recover makes the log of a program that was cut short"
	case run.IsOn("IPM_ONLY_MPI"):
		return "IPM_ONLY_MPI is set, so a program without MPI is not profiled; set it to 0"
	}
	return "shells, launchers, small tools and statically linked programs write none, nor does a program that skips MPI_Finalize or ends with _exit"
}

// endAs ends goipm as the command ended. A shell stops a loop only if its command died of the Ctrl-C.
func endAs(ending launch.Ending) error {
	if ending.Signal == syscall.SIGINT && !signal.Ignored(syscall.SIGINT) && syscall.Kill(os.Getpid(), syscall.SIGINT) == nil {
		time.Sleep(time.Second) // another thread may take the signal
	}
	if ending.Status == 0 {
		return nil
	}
	return exitWith(ending.Status)
}
