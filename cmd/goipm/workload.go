package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"goipm/internal/heaplimit"
	"goipm/internal/number"
	"goipm/report/safetext"
	"goipm/report/workload"
)

type workloadFlags struct {
	output  studyOutput
	choice  workload.Choice
	cache   string
	noCache bool
	workers int
}

func workloadCommand() *cobra.Command {
	flags := workloadFlags{output: studyOutput{metrics: true}}
	command := &cobra.Command{
		Use:   "workload DIR...",
		Short: "Summarise a site's logs, and find its slow hosts and slow runs",
		Long: `Workload reads every log in and below the folders, goipm's and IPM's, and gives
core hours and efficiency by application, user, job size and month, the MPI calls
and sizes in use, the jobs that waste the most, slow hosts, and runs that were
slower than usual. It skips and lists files that are no logs. A cache lets the
next run read only what is new, whatever its filters.`,
		Example: `  goipm workload /var/log/ipm                 write workload.ipm.html
  goipm workload -o 2025.csv /var/log/ipm/2025
  goipm workload --format text --user al --since 2025-03 /var/log/ipm
  goipm workload --host 'node[01-16]' /var/log/ipm
  goipm workload --since 7d -o goipm.prom /var/log/ipm`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              func(command *cobra.Command, folders []string) error { return flags.run(command, folders) },
	}
	flags.output.addFlags(command, "html")
	f := command.Flags()
	f.StringArrayVar(&flags.choice.Users, "user", nil, "only jobs of these `users`, such as al,bo or 'phy*'")
	f.StringArrayVar(&flags.choice.Programs, "program", nil, "only jobs of these `programs`, such as pw.x or 'vasp*'")
	f.StringArrayVar(&flags.choice.Hosts, "host", nil, "only jobs with a rank on these `hosts`, such as 'node[01-16],gpu*'")
	f.StringVar(&flags.choice.Since, "since", "", "only jobs that started on or after this `date` (UTC), such as 2025-03-01, or this long ago, such as 7d")
	f.StringVar(&flags.choice.Until, "until", "", "only jobs that started up to the end of this `date`")
	f.StringVar(&flags.cache, "cache", "", "the cache's `file` (default: one for each folder, in the user's cache folder)")
	f.BoolVar(&flags.noCache, "no-cache", false, "read every log, and write no cache")
	f.IntVarP(&flags.workers, "jobs", "j", 0, "how many files to read at once (default: one for each core, or fewer large ones)")
	command.MarkFlagsMutuallyExclusive("cache", "no-cache")
	return command
}

func (f *workloadFlags) run(command *cobra.Command, folders []string) error {
	const mostWorkers = 1024
	switch {
	case len(folders) == 0:
		return errors.New("name a folder of logs; see goipm workload --help")
	case len(folders) > 1 && f.cache != "":
		return errors.New("a cache is of one folder; leave out --cache, or name the folder that holds them all")
	case f.workers < 0 || f.workers > mostWorkers:
		return fmt.Errorf("--jobs %d: give a number from 1 to %d", f.workers, mostWorkers)
	}
	if err := f.output.settle(); err != nil {
		return err
	}
	filter, err := workload.NewFilter(f.choice, time.Now())
	if err != nil {
		return err
	}
	defer heaplimit.Keep(heaplimit.Site)()
	summary := workload.Summary{Filter: filter}
	if err := f.scan(command, &summary, folders...); err != nil {
		return err
	}
	printSkipped(command, &summary)
	if summary.Read+summary.Cached == 0 {
		return fmt.Errorf("%s: there is no log in or below it", strings.Join(folders, ", "))
	}
	// A dashboard must learn that there were no jobs, or it would go on showing the last ones.
	if err := summary.Unmatched(); err != nil && f.output.format != "prometheus" {
		return err
	} else if err != nil {
		command.PrintErrln("goipm: warning:", safetext.Line(err.Error()))
	}
	command.PrintErrf("goipm: %s read, %s from the cache, %s skipped\n",
		number.Plural(summary.Read, "log"), number.Count(summary.Cached), number.Count(len(summary.Skipped)))
	return f.output.write(command, &summary, nil, summary.Notes())
}

// scan reads the folders' logs into the summary, and prints its warnings. A signal ends it with the cache saved.
func (f *workloadFlags) scan(command *cobra.Command, summary *workload.Summary, folders ...string) error {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the command at once
	for _, folder := range folders {
		if err := f.scanFolder(ctx, command, summary, folder); errors.Is(err, context.Canceled) {
			return errors.New("interrupted; the same command goes on from what is in the cache")
		} else if err != nil {
			return err
		}
	}
	for _, warning := range summary.Warnings {
		command.PrintErrln("goipm: warning:", safetext.Line(warning))
	}
	return nil
}

func (f *workloadFlags) scanFolder(ctx context.Context, command *cobra.Command, summary *workload.Summary, folder string) error {
	bar := newProgress(command.ErrOrStderr(), "reading logs", false)
	defer bar.finish()
	options := workload.Options{Cache: f.cache, Workers: f.workers, Progress: bar.update}
	if f.cache == "" && !f.noCache {
		if cache, err := workload.DefaultCache(folder); err == nil {
			options.Cache = cache
		} else {
			summary.Warnings = append(summary.Warnings, fmt.Sprintf("there is no cache: %v; name a file with --cache", err))
		}
	}
	return summary.Scan(ctx, folder, options)
}

func printSkipped(command *cobra.Command, summary *workload.Summary) {
	const shown = 20
	for _, file := range summary.Skipped[:min(len(summary.Skipped), shown)] {
		command.PrintErrln("goipm: skipped", safetext.Line(file.Path+": "+file.Reason))
	}
	if more := len(summary.Skipped) - shown; more > 0 {
		command.PrintErrf("goipm: skipped %d more; --format csv lists them all\n", more)
	}
}
