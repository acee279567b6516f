package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"goipm/internal/analysis/usual"
	"goipm/internal/heaplimit"
	"goipm/internal/history"
	"goipm/internal/number"
	"goipm/report/load"
	"goipm/report/workload"
)

// historyFlags say where compare finds a run's earlier runs.
type historyFlags struct {
	folder, cache string
	noCache       bool
}

func (h *historyFlags) addFlags(command *cobra.Command) {
	f := command.Flags()
	f.StringVar(&h.folder, "history", "", "compare one log with the earlier runs of its command in and below this `folder`")
	f.StringVar(&h.cache, "cache", "", "with --history, the cache's `file` (default: that of goipm workload)")
	f.BoolVar(&h.noCache, "no-cache", false, "with --history, read every log, and write no cache")
	_ = command.MarkFlagDirname("history")
	command.MarkFlagsMutuallyExclusive("cache", "no-cache")
}

func (f *compareFlags) runHistory(command *cobra.Command, names []string, gate bool, limit float64) error {
	if len(names) != 1 || f.history.folder == "" {
		return errors.New("name one log and a folder of earlier runs: goipm compare LOG --history DIR")
	}
	for _, flag := range []string{"phase", "from", "to", "symbols"} {
		if command.Flags().Changed(flag) {
			return fmt.Errorf("--history compares the totals of whole runs; leave out --%s, or name the runs: goipm compare EARLIER... -- LOG", flag)
		}
	}
	log := names[0]
	report, err := loadReport(command, names, load.Options{})
	if err != nil {
		return err
	}
	run := usual.Of(report.Summary, &report.POP, &report.Split)
	if err := history.Judgeable(log, run); err != nil {
		return err
	}
	defer heaplimit.Keep(heaplimit.Site)()
	summary, err := f.history.scan(command)
	if err != nil {
		return err
	}
	study, err := history.New(log, report.Summary.Job.Application(), run, f.history.folder, summary.Runs())
	if err != nil {
		return err
	}
	if err := f.output.write(command, study, append(study.Logs(), log), study.Notes); err != nil || !gate {
		return err
	}
	return study.Check(limit)
}

func (h *historyFlags) scan(command *cobra.Command) (*workload.Summary, error) {
	var summary workload.Summary
	flags := workloadFlags{cache: h.cache, noCache: h.noCache}
	if err := flags.scan(command, &summary, h.folder); err != nil {
		return nil, err
	}
	// One user can read few of a site's logs, and keeps other files beside their own: a list would bury the answer.
	if skipped := len(summary.Skipped); skipped > 0 {
		command.PrintErrf("goipm: skipped %s that cannot be read as a log; goipm workload lists them\n", number.Plural(skipped, "file"))
	}
	return &summary, nil
}
