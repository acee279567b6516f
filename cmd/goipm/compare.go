package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"goipm/report/compare"
	"goipm/report/load"
)

type compareFlags struct {
	part      partFlags
	output    studyOutput
	failAbove string
	symbols   []string
	history   historyFlags
}

func compareCommand() *cobra.Command {
	var flags compareFlags
	command := &cobra.Command{
		Use:   "compare A B | A... -- B... | LOG --history DIR",
		Short: "Show what changed between runs, or why one was slower than usual",
		Long: `Compare shows what changed from A to B, by metric, region, MPI function and call
site. A side is a log or a folder of logs, or else all that stands before or
after --. With several logs a side it tells a change from noise; with one it cannot.

With --history it says whether one run was slower than the earlier runs of the same
program, size and command, where the difference went, and the likely cause.`,
		Example: `  goipm compare before.ipm.xml after.ipm.xml
  goipm compare before/ after/ -o change.html
  goipm compare --phase loop before/ after/
  goipm compare --fail-above 5% main-*.ipm.xml -- branch-*.ipm.xml
  goipm compare today.ipm.xml --history /var/log/ipm`,
		ValidArgsFunction: completeLogs,
		RunE:              func(command *cobra.Command, names []string) error { return flags.run(command, names) },
	}
	flags.output.addFlags(command, "text")
	command.Flags().StringVar(&flags.failAbove, "fail-above", "", "exit with status 1 if the runtime grew by more than this `percentage`, unless that is shown to be noise")
	command.Flags().StringArrayVar(&flags.symbols, "symbols", nil, "a `folder` with the runs' binaries or debug files; may be repeated")
	_ = command.MarkFlagDirname("symbols")
	flags.part.addFlags(command)
	flags.history.addFlags(command)
	return command
}

func (f *compareFlags) run(command *cobra.Command, names []string) error {
	gate, limit := command.Flags().Changed("fail-above"), 0.0
	if gate {
		digits, isPercent := strings.CutSuffix(strings.TrimSpace(f.failAbove), "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if valid := isPercent && err == nil && percent >= 0; !valid {
			return fmt.Errorf("--fail-above %s: write a percentage, such as 5%% or 2.5%%", f.failAbove)
		}
		limit = percent / 100
	}
	if err := f.output.settle(); err != nil {
		return err
	}
	if command.Flags().Changed("history") {
		return f.runHistory(command, names, gate, limit)
	} else if f.history.cache != "" || f.history.noCache {
		return errors.New("only --history uses a cache; name a folder of earlier runs with it")
	}
	border := command.ArgsLenAtDash()
	if len(names) == 2 {
		border = 1
	}
	if border <= 0 || border == len(names) {
		return errors.New("name two logs or two folders, or put -- between the logs of A and those of B; or name one log, and its earlier runs with --history DIR")
	}
	a, logsA, err := f.readSide(command, names[:border])
	if err != nil {
		return err
	}
	b, logsB, err := f.readSide(command, names[border:])
	if err != nil {
		return err
	}
	comparison, err := compare.New(a, b)
	if err != nil {
		return err
	}
	if err := f.output.write(command, comparison, slices.Concat(logsA, logsB), comparison.Notes); err != nil || !gate {
		return err
	}
	return comparison.Check(limit)
}

func (f *compareFlags) readSide(command *cobra.Command, names []string) (runs []*compare.Run, logs []string, err error) {
	part, err := f.part.selection(command)
	if err != nil {
		return nil, nil, err
	}
	if logs, err = expandLogs(names); err != nil {
		return nil, nil, err
	}
	for _, log := range logs {
		report, err := loadReport(command, []string{log}, load.Options{Symbols: true, SymbolFolders: f.symbols, Replay: true, Part: part})
		if err != nil {
			return nil, nil, err
		}
		report.LogPath = log
		runs = append(runs, compare.FromReport(report))
	}
	return runs, logs, nil
}
