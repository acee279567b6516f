package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goipm/report/load"
	"goipm/report/scaling"
	"goipm/report/scaling/sheet"
)

type scalingFlags struct {
	part            partFlags
	output          studyOutput
	weak, strong    bool
	scheme, decimal string
	symbols         []string
}

func scalingCommand() *cobra.Command {
	var flags scalingFlags
	command := &cobra.Command{
		Use:   "scaling LOG...",
		Short: "Show how a program scales, from runs of several sizes",
		Long: `Scaling sets runs side by side in POP's table, with their speed-up over the run
with the fewest cores. It says where scaling stops, what grew, and which layout of
ranks and threads is best. An argument is a log, a folder of logs, or a CSV file
with the times of runs that another tool measured:

  ranks,runtime,useful_mean,useful_max
  16,100,92,95
  32,55,47,50

Only ranks (or cores, or nodes) and runtime are needed. Other columns are
threads, mpi_mean, mpi_min, ideal_runtime, instructions, cycles and name.`,
		Example: `  goipm scaling runs/*.ipm.xml
  goipm scaling --weak -o scaling.html runs/
  goipm scaling --phase loop runs/
  goipm scaling times.csv`,
		Args: needLog,
		RunE: func(command *cobra.Command, names []string) error { return flags.run(command, names) },
	}
	flags.output.addFlags(command, "text")
	f := command.Flags()
	f.BoolVar(&flags.strong, "strong", false, "every run solved the same problem (the default)")
	f.BoolVar(&flags.weak, "weak", false, "the problem grew in step with the cores")
	f.StringVar(&flags.scheme, "scheme", "multiplicative", "multiplicative or additive")
	f.StringVar(&flags.decimal, "decimal", "", "point or comma: the decimal mark of a CSV file that does not show it")
	f.StringArrayVar(&flags.symbols, "symbols", nil, "a `folder` with the runs' binaries or debug files; may be repeated")
	_ = command.MarkFlagDirname("symbols")
	command.MarkFlagsMutuallyExclusive("strong", "weak")
	_ = command.RegisterFlagCompletionFunc("scheme", cobra.FixedCompletions([]string{"multiplicative", "additive"}, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("decimal", cobra.FixedCompletions([]string{"point", "comma"}, cobra.ShellCompDirectiveNoFileComp))
	flags.part.addFlags(command)
	return command
}

func (f *scalingFlags) run(command *cobra.Command, names []string) error {
	additive, ok := map[string]bool{"multiplicative": false, "additive": true}[strings.ToLower(f.scheme)]
	if !ok {
		return fmt.Errorf("--scheme %s: the schemes are multiplicative and additive", f.scheme)
	}
	mark, ok := map[string]sheet.Mark{"": sheet.Unsure, "point": sheet.Point, ".": sheet.Point, "comma": sheet.Comma, ",": sheet.Comma}[strings.ToLower(f.decimal)]
	if !ok {
		return fmt.Errorf("--decimal %s: the marks are point and comma", f.decimal)
	}
	if err := f.output.settle(); err != nil {
		return err
	}
	part, err := f.part.selection(command)
	if err != nil {
		return err
	}
	paths, err := expandLogs(names)
	if err != nil {
		return err
	}
	var runs []scaling.Run
	var notes []string
	for _, path := range paths {
		some, remarks, err := f.readRuns(command, path, mark, part)
		if err != nil {
			return err
		}
		runs, notes = append(runs, some...), append(notes, remarks...)
	}
	study, err := scaling.New(runs, scaling.Options{Weak: f.weak, Additive: additive})
	if err != nil {
		return err
	}
	study.Notes = slices.Concat(notes, study.Notes)
	return f.output.write(command, study, paths, study.Notes)
}

// readRuns reads a log or a table of times, whichever the file holds.
func (f *scalingFlags) readRuns(command *cobra.Command, path string, mark sheet.Mark, part load.Selection) ([]scaling.Run, []string, error) {
	input := command.InOrStdin()
	if path != load.Stdin {
		file, err := os.Open(path)
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, nil, fmt.Errorf("%s: %w", path, pathError.Err)
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	buffered := bufio.NewReader(input)
	if !startsAsLog(buffered) {
		if !part.Whole() {
			return nil, nil, fmt.Errorf("%s: a table of times cannot be cut to a part; --phase, --from and --to need logs", path)
		}
		runs, notes, err := scaling.ReadTimes(buffered, mark)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		for i := range runs {
			runs[i].Source = path
		}
		for i := range notes {
			notes[i] = path + ": " + notes[i] + "."
		}
		return runs, notes, nil
	}
	// A pipe cannot be opened again. A file is, so that its trace is found beside it.
	from := path
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		from = load.Stdin
		defer command.SetIn(command.InOrStdin())
		command.SetIn(buffered)
	}
	report, err := loadReport(command, []string{from}, load.Options{Replay: true, Symbols: true, SymbolFolders: f.symbols, Part: part})
	if err != nil {
		return nil, nil, err
	}
	report.LogPath = path
	return []scaling.Run{scaling.FromReport(report)}, nil, nil
}

// startsAsLog reports whether the input is gzip data, or markup in any encoding.
func startsAsLog(input *bufio.Reader) bool {
	head, _ := input.Peek(256) // an error comes again when the input is read
	markup := slices.DeleteFunc(slices.Clone(head), func(b byte) bool { return b <= ' ' || b >= 0x80 })
	return bytes.HasPrefix(head, []byte("\x1f\x8b")) || bytes.HasPrefix(markup, []byte("<"))
}
