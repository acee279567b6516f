package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"goipm/internal/quantity"
	"goipm/report/load"
	"goipm/report/profile"
)

// partFlags cut a run to a phase or a range of time.
type partFlags struct{ phase, from, to string }

func (p *partFlags) addFlags(command *cobra.Command) {
	f := command.Flags()
	f.StringVar(&p.phase, "phase", "", "only this `phase`: setup, loop or end; of several loops the longest, or loop:2 for the second")
	f.StringVar(&p.from, "from", "", "only what follows this `time` after MPI_Init, such as 2s, 5m or 1h30m")
	f.StringVar(&p.to, "to", "", "only what comes before this `time` after MPI_Init")
	_ = command.RegisterFlagCompletionFunc("phase", cobra.FixedCompletions([]cobra.Completion{
		cobra.CompletionWithDesc("setup", "what comes before the main loop"),
		cobra.CompletionWithDesc("loop", "the main loop"),
		cobra.CompletionWithDesc("end", "what follows the last loop"),
	}, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("from", cobra.NoFileCompletions)
	_ = command.RegisterFlagCompletionFunc("to", cobra.NoFileCompletions)
}

func (p *partFlags) selection(command *cobra.Command) (load.Selection, error) {
	given := command.Flags().Changed
	switch timed := given("from") || given("to"); {
	case given("phase") && timed:
		return load.Selection{}, errors.New("--phase and --from or --to name two parts of the run; give one")
	case given("phase"):
		selection, err := load.Phase(p.phase)
		if err != nil {
			err = fmt.Errorf("--phase %s: %w", p.phase, err)
		}
		return selection, err
	case !timed:
		return load.Selection{}, nil
	}
	ends := [2]float64{0, math.Inf(1)}
	for i, flag := range []struct{ name, text string }{{"from", p.from}, {"to", p.to}} {
		if seconds, ok := quantity.Duration(flag.text); ok {
			ends[i] = seconds
		} else if given(flag.name) {
			return load.Selection{}, fmt.Errorf("--%s %s: write a time after MPI_Init, such as 1.4s, 5m or 1h30m", flag.name, flag.text)
		}
	}
	selection, err := load.Range(profile.Seconds(ends[0]), profile.Seconds(ends[1]))
	if err != nil {
		err = fmt.Errorf("--from %s --to %s: %w", cmp.Or(p.from, "0s"), p.to, err)
	}
	return selection, err
}
