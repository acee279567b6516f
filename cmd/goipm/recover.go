package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/table"
	"goipm/runtime/config"
	"goipm/runtime/recovery"
)

type recoverOptions struct {
	output, job, ended    string
	list, remove, running bool
}

func recoverCommand() *cobra.Command {
	var options recoverOptions
	command := &cobra.Command{
		Use:   "recover [STATEDIR...]",
		Short: "Write the log of a job that was killed, crashed or still hangs",
		Long: `Write the log of a job that never finished, from the state that its ranks left.
It has every finished call and the call that each rank was in, and is marked incomplete.

STATEDIR is IPM_STATEDIR or the default folder unless it is given. State lies on the
job's hosts: name folders copied from each, or run this on each host with the same
LOG in a shared folder. Ranks are added to a log of the same run; no other file is replaced.
The log has the job's own limit of size, unless IPM_LOG_LIMIT is set here.`,
		Example: `  goipm recover -o killed.ipm.xml
  srun -n $SLURM_NNODES --ntasks-per-node=1 goipm recover -o killed.ipm.xml
  goipm recover node1/ node2/ --job 4711 -o killed.ipm.xml`,
		RunE: func(command *cobra.Command, folders []string) error { return options.run(command, folders) },
	}
	flags := command.Flags()
	flags.StringVarP(&options.output, "output", "o", "", "the `LOG` to write; compressed if it ends in .gz (default RUN.recovered.ipm.xml)")
	flags.StringVar(&options.job, "job", "", "the scheduler's job `ID`, or the run as --list shows it (default the newest that has ended)")
	flags.StringVar(&options.ended, "ended", "", "the `TIME` of the kill, which is not recorded: now, or as 2026-01-31T23:59:59")
	flags.BoolVar(&options.list, "list", false, "only list the jobs that have state")
	flags.BoolVar(&options.running, "running", false, "take only ranks that are still running")
	flags.BoolVar(&options.remove, "remove", false, "remove the state of ended ranks once they are in the log")
	return command
}

func (o *recoverOptions) run(command *cobra.Command, folders []string) error {
	ended, err := parseEnd(o.ended)
	if err != nil {
		return err
	}
	limit, err := config.ReadLogLimit(os.Getenv)
	if err != nil {
		return err
	}
	jobs, err := findJobs(command, folders, o.job)
	if err == nil && o.running {
		jobs, err = stillRunning(jobs)
	}
	if o.list || errors.Is(err, errNoState) {
		reportOthers(command, folders, "recover")
	}
	if errors.Is(err, errNoState) && isOneOfMany() {
		command.PrintErrln("goipm:", safetext.Line(err.Error())) // a failure would make the launcher end the other hosts' work
		return nil
	}
	if err != nil {
		return err
	}
	if o.list {
		return listJobs(command.OutOrStdout(), jobs)
	}
	job := jobs[max(slices.IndexFunc(jobs, func(job *recovery.Job) bool { return !job.Running() }), 0)]
	if o.output == "" {
		o.output = job.Cookie + ".recovered.ipm.xml"
	}
	for i := range job.Files {
		job.Files[i].LogLimit = limit
	}
	saved, problems, err := recovery.Write(job, o.output, ended)
	reportSkipped(command, problems)
	if err != nil {
		return err
	}
	var ranks []int
	for _, file := range saved {
		ranks = append(ranks, file.Rank())
		if o.remove && !file.Running {
			_ = os.Remove(file.Path) // another process on this host may have been first
		}
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), safetext.Line(fmt.Sprintf("%s: recovered %s of %d of %s, run %s",
		o.output, profile.RanksOf(ranks...).Phrase(), job.Size, filepath.Base(job.Executable), job.Cookie)))
	if len(jobs) > 1 {
		command.PrintErrf("goipm: %d jobs have state here; --list shows them, and --job chooses another\n", len(jobs))
	}
	return err
}

func parseEnd(text string) (time.Time, error) {
	switch text {
	case "":
		return time.Time{}, nil
	case "now":
		return time.Now(), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil && !moment.After(time.Now()) {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("--ended %q is no time in the past; use now, or the form 2026-01-31T23:59:59", text)
}

// isOneOfMany reports whether a launcher has started this command several times.
func isOneOfMany() bool {
	return slices.ContainsFunc([]string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS"}, func(name string) bool {
		size, _ := strconv.Atoi(os.Getenv(name))
		return size > 1
	})
}

var errNoState = errors.New("there is no state")

// findJobs returns at least one job, the newest first. Without an id, inside a
// job of the scheduler, it returns that job's runs if it has any.
func findJobs(command *cobra.Command, folders []string, id string) ([]*recovery.Job, error) {
	named := len(folders) > 0
	if !named {
		folders = recovery.Folders(os.Getenv)
	}
	jobs, problems := recovery.Find(folders)
	if !named || isOneOfMany() {
		problems = slices.DeleteFunc(problems, func(err error) bool { return errors.Is(err, fs.ErrNotExist) })
	}
	if len(jobs) == 0 && len(problems) > 0 {
		reportSkipped(command, problems[1:])
		return nil, problems[0]
	}
	reportSkipped(command, problems)
	own := slices.DeleteFunc(slices.Clone(jobs), func(job *recovery.Job) bool { return !job.IsOwn(os.Getenv) })
	host, _ := os.Hostname()
	place := fmt.Sprintf("in %s on %s", strings.Join(folders, " or "), host)
	switch {
	case len(jobs) == 0:
		return nil, fmt.Errorf("%w %s; a job leaves it in its IPM_STATEDIR, on its own hosts, unless it wrote its log", errNoState, place)
	case id != "":
		if len(own) > 0 && own[0].ID == id {
			return own, nil // and not the other elements of its array
		}
		if jobs = slices.DeleteFunc(jobs, func(job *recovery.Job) bool { return !job.Is(id) }); len(jobs) == 0 {
			return nil, fmt.Errorf("%w of job %s %s; goipm recover --list shows what there is", errNoState, id, place)
		}
	case len(own) > 0:
		jobs = own
	}
	return jobs, nil
}

// stillRunning also leaves out a job's ranks that have died, which would seem to be waiting still.
func stillRunning(jobs []*recovery.Job) ([]*recovery.Job, error) {
	if jobs = slices.DeleteFunc(jobs, func(job *recovery.Job) bool { return !job.Running() }); len(jobs) == 0 {
		return nil, fmt.Errorf("%w of a running job here, only of one that has ended; goipm recover writes its log", errNoState)
	}
	for _, job := range jobs {
		job.Files = slices.DeleteFunc(job.Files, func(file recovery.File) bool { return !file.Running })
	}
	return jobs, nil
}

// reportOthers tells root, who would expect to see everything, whose state was not looked at.
func reportOthers(command *cobra.Command, folders []string, verb string) {
	const shown = 10
	if os.Geteuid() != 0 {
		return
	}
	others := recovery.Others(folders, os.Getenv)
	for _, other := range others[:min(len(others), shown)] {
		name := strconv.Itoa(other.User)
		if account, err := user.LookupId(name); err == nil {
			name = account.Username
		}
		command.PrintErrln(safetext.Line(fmt.Sprintf("goipm: passed over the state of user %s in %s", name, other.Folder)))
	}
	if len(others) > shown {
		command.PrintErrf("goipm: passed over other users' state in %d more places\n", len(others)-shown)
	}
	if len(others) > 0 {
		command.PrintErrf("goipm: read other users' state as its owner: runuser -u USER -- goipm %s FOLDER\n", verb)
	}
}

func reportSkipped(command *cobra.Command, problems []error) {
	const shown = 10
	for _, problem := range problems[:min(len(problems), shown)] {
		command.PrintErrln("goipm: left out", safetext.Line(problem.Error()))
	}
	if len(problems) > shown {
		command.PrintErrf("goipm: left out %d more\n", len(problems)-shown)
	}
}

func listJobs(out io.Writer, jobs []*recovery.Job) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, "RUN\tJOB\tSTARTED\tSTATE\tHERE\tCOMMAND") // Flush returns the error
	for _, job := range jobs {
		state := "ended"
		if job.Running() {
			state = "running"
		}
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%d of %s\t%s\n", job.Cookie, safetext.Line(job.ID), job.Start.Format(time.DateTime),
			state, len(job.Files), table.Plural(job.Size, "rank"), safetext.Line(job.Command))
	}
	return columns.Flush()
}
