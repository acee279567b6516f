package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"goipm/runtime/recovery"
	"goipm/runtime/top"
)

// Each refresh through a launcher is a job step, which the scheduler has to record.
const launcherInterval = 30 * time.Second

type topOptions struct {
	job               string
	once              bool
	interval          time.Duration
	folders, launcher []string
}

func topCommand() *cobra.Command {
	var options topOptions
	command := &cobra.Command{
		Use:   "top [STATEDIR...] [-- LAUNCHER...]",
		Short: "Watch a running job: its efficiency, its findings, and who waits for whom",
		Long: `Watch a running job: its share of time in MPI, its efficiency and findings so far, its
last minute, and who waits for whom. A cycle of waiting is named as a deadlock. The job
does nothing for this.

It shows the ranks on this host. To see all, give after -- a launcher that starts one
process on each of the job's hosts, and be in a folder that they share.
Unless the output is a terminal, it shows the job once.`,
		Example: `  goipm top
  goipm top --job 4711 -- srun --jobid=4711 --overlap --nodes=8 --ntasks-per-node=1`,
		RunE: func(command *cobra.Command, arguments []string) error {
			options.folders = arguments
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				options.folders, options.launcher = arguments[:dash], arguments[dash:]
			}
			if len(options.launcher) > 0 && !command.Flags().Changed("interval") {
				options.interval = launcherInterval
			}
			if options.interval <= 0 {
				return errors.New("--interval must be positive, such as 2s")
			}
			return options.run(command)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.job, "job", "", "the scheduler's job `ID`, or the run as goipm recover --list shows it (default the newest)")
	flags.BoolVar(&options.once, "once", false, "show the job once, with every rank, and exit")
	flags.DurationVar(&options.interval, "interval", 2*time.Second, "the time between refreshes; 30s through a launcher")
	return command
}

func (o *topOptions) run(command *cobra.Command) error {
	interrupted, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	out := command.OutOrStdout()
	var view top.View
	for first := true; ; first = false {
		var err error
		if len(o.launcher) > 0 {
			err = o.readThroughLauncher(interrupted, &view)
		} else {
			err = o.readHere(command, &view)
		}
		switch {
		case interrupted.Err() != nil:
			return nil
		case !first && errors.Is(err, errNoState):
			_, err = fmt.Fprintln(out, "The job has ended.")
			return err
		case err != nil:
			if errors.Is(err, errNoState) && len(o.launcher) == 0 {
				reportOthers(command, o.folders, "top")
			}
			return err
		}
		width, height := screenSize(out)
		if o.once || height == 0 {
			_, err = fmt.Fprintln(out, strings.Join(view.Frame(0), "\n"))
			return err
		}
		if _, err = io.WriteString(out, redraw(view.Frame(height), width)); err != nil {
			return err
		}
		select {
		case <-interrupted.Done():
			return nil
		case <-time.After(o.interval):
		}
	}
}

// screenSize returns zeros unless out is a terminal that can be redrawn.
func screenSize(out io.Writer) (width, height int) {
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return width, height
}

// redraw cuts the table's rows at the edge, and lets the sentences above it wrap.
func redraw(lines []string, width int) string {
	const home, clearLine, clearBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	for i := slices.Index(lines, "") + 1; i < len(lines); i++ {
		if runes := []rune(lines[i]); width > 1 && len(runes) >= width {
			lines[i] = string(runes[:width-1])
		}
	}
	return home + strings.Join(lines, clearLine+"\n") + clearLine + "\n" + clearBelow
}

func (o *topOptions) readHere(command *cobra.Command, view *top.View) error {
	jobs, err := findJobs(command, o.folders, o.job)
	if err != nil {
		return err
	}
	if jobs, err = stillRunning(jobs); err != nil {
		return err
	}
	o.job = jobs[0].Cookie
	if len(jobs) > 1 {
		view.Remark = fmt.Sprintf("%d jobs run here; goipm recover --list shows them, and --job chooses another.", len(jobs))
	}
	for _, file := range jobs[0].Files {
		if r, err := file.Read(time.Time{}); err == nil {
			view.Add(r)
		}
	}
	if view.Empty() {
		return fmt.Errorf("%w of a running job here", errNoState)
	}
	return nil
}

// readThroughLauncher has every host add its ranks to one log.
func (o *topOptions) readThroughLauncher(interrupted context.Context, view *top.View) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(".", ".goipm-top-")
	if err != nil {
		return fmt.Errorf("%w; run this in a folder that you can write and that the job's hosts share", err)
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // nothing more could be done
	log, err := filepath.Abs(filepath.Join(scratch, "top.ipm.xml"))
	if err != nil {
		return err
	}
	process := exec.CommandContext(interrupted, o.launcher[0],
		slices.Concat(o.launcher[1:], []string{self, "recover", "--running", "--job=" + o.job, "-o", log}, o.folders)...)
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) } // so that it ends what it started
	process.WaitDelay = 10 * time.Second
	output, err := process.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return err
	}
	for r, err := range recovery.Ranks(log) {
		if err == nil {
			o.job = r.Job.Cookie
			view.Add(r)
		}
	}
	if view.Empty() {
		said, _, _ := strings.Cut(string(output), "\n")
		return fmt.Errorf("%w of a running job within reach of %s, which said: %s", errNoState, o.launcher[0], said)
	}
	return nil
}
