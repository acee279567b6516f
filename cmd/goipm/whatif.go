package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"goipm/internal/quantity"
	"goipm/report/load"
	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/whatif"
)

type whatifFlags struct {
	latency, bandwidth, cpu, format string
	faster, spread, symbols         []string
}

func whatifCommand() *cobra.Command {
	var flags whatifFlags
	command := &cobra.Command{
		Use:   "whatif [--latency TIME] [--bandwidth RATE] [--cpu FACTOR] [--faster NAME=FACTOR] [--spread NAME] LOG...",
		Short: "Predict a run's time on another machine, or with changed code",
		Long: `Whatif replays the trace of a run made with IPM_TRACE=1 on another machine, and
prints the runtime. What you do not set stays as it was measured. It also replays
the run with the latency and bandwidth that fit it best, which shows how far to
trust a prediction for another network.

--faster and --spread change a function, with all that it calls. They need samples,
and give an estimate for a run that has no trace.`,
		Example: `  goipm whatif --latency 1us --bandwidth 25GB/s --cpu 2x app.ipm.xml
  goipm whatif --bandwidth 100Gb/s --format json app.ipm.xml
  goipm whatif --faster forces=2x --spread refine app.ipm.xml`,
		Args:              needLog,
		ValidArgsFunction: completeLogs,
		RunE:              func(command *cobra.Command, logs []string) error { return flags.run(command, logs) },
	}
	f := command.Flags()
	f.StringVar(&flags.latency, "latency", "", "the `time` of an empty message, such as 1us")
	f.StringVar(&flags.bandwidth, "bandwidth", "", "the `rate` of a large message, such as 25GB/s, 200Gb/s or inf")
	f.StringVar(&flags.cpu, "cpu", "", "the speed of computing as a `factor` of the run's, such as 2x")
	f.StringArrayVar(&flags.faster, "faster", nil, "a function and its speed as `name=factor`, such as forces=2x; may be repeated")
	f.StringArrayVar(&flags.spread, "spread", nil, "the `name` of a function whose work is spread evenly over the ranks; may be repeated")
	f.StringArrayVar(&flags.symbols, "symbols", nil, "a `folder` with the run's binaries or debug files; may be repeated")
	_ = command.MarkFlagDirname("symbols")
	f.StringVarP(&flags.format, "format", "f", "text", "text or json")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]cobra.Completion{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (f *whatifFlags) machine() (machine whatif.Machine, err error) {
	read := func(flag, text, examples string, parse func(string) (float64, bool)) profile.Value {
		if text == "" {
			return profile.Value{}
		}
		// Beyond these bounds a prediction overflows.
		const least, most = 1e-9, 1e9
		number, ok := parse(text)
		if tooSlow := flag == "latency" && number > most || flag != "latency" && number < least; !ok || tooSlow {
			err = cmp.Or(err, fmt.Errorf("--%s %s: write a value such as %s", flag, safetext.Line(text), examples))
		}
		return profile.Measured(number)
	}
	machine.Latency = read("latency", f.latency, "1us, 0.5ms or 0", quantity.Seconds)
	machine.Bandwidth = read("bandwidth", f.bandwidth, "25GB/s, 200Gb/s or inf", quantity.BytesPerSecond)
	machine.Speed = read("cpu", cmp.Or(f.cpu, "1"), "2x or 0.5x", quantity.Factor).Number
	return machine, err
}

func (f *whatifFlags) changes() (changes []whatif.Change, err error) {
	for _, text := range f.faster {
		at := strings.LastIndexByte(text, '=') // operator= has one too
		speed, ok := quantity.Factor(text[at+1:])
		if at < 1 || !ok || !(speed >= 1e-9) || math.IsInf(speed, 0) {
			return nil, fmt.Errorf("--faster %s: write a function and a factor, such as forces=2x", safetext.Line(text))
		}
		changes = append(changes, whatif.Change{Function: text[:at], Speed: speed})
	}
	for _, function := range f.spread {
		changes = append(changes, whatif.Change{Function: function, Spread: true})
	}
	return changes, nil
}

type prediction interface {
	WriteText(io.Writer) error
	WriteJSON(io.Writer) error
}

func (f *whatifFlags) run(command *cobra.Command, logs []string) error {
	machine, err := f.machine()
	if err != nil {
		return err
	}
	changes, err := f.changes()
	if err != nil {
		return err
	}
	write := map[string]func(prediction, io.Writer) error{
		"text": prediction.WriteText, "json": prediction.WriteJSON,
	}[strings.ToLower(f.format)]
	if write == nil {
		return fmt.Errorf("--format %s: the formats are text and json", f.format)
	}
	report, err := loadReport(command, logs, load.Options{Replay: true, Symbols: len(changes) > 0, SymbolFolders: f.symbols})
	if err != nil {
		return err
	}
	var answer prediction
	if len(changes) > 0 {
		answer, err = whatif.AskCode(report, machine, changes)
	} else {
		answer, err = whatif.Ask(report, machine)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", logs[0], err)
	}
	return write(answer, command.OutOrStdout())
}
