package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"goipm/internal/atomicfile"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/formats"
	"goipm/report/load"
	"goipm/report/safetext"
)

type parseFlags struct {
	part               partFlags
	format, output     string
	full, html, nested bool
	symbols            []string
}

func parseCommand() *cobra.Command {
	var flags parseFlags
	var table strings.Builder
	var names []cobra.Completion
	for _, format := range formats.All(false) {
		fmt.Fprintf(&table, "\n  %-9s %s", format.Name, format.About)
		names = append(names, cobra.CompletionWithDesc(format.Name, format.About))
	}
	command := &cobra.Command{
		Use:   "parse LOG...",
		Short: "Turn a log into a report",
		Long: `Parse reads the log of one run and writes its report. The log may be goipm's or
IPM's, plain or gzipped, or - for the standard input. Several files are merged
if they hold different ranks of the same run.

Formats:` + table.String(),
		Example: `  goipm parse app.ipm.xml                     write app.ipm.html
  goipm parse --full app.ipm.xml              print the full banner
  goipm parse --full --phase loop app.ipm.xml the same for the main loop
  goipm parse --from 2s --to 5s -o part.html app.ipm.xml
  goipm parse --format json app.ipm.xml.gz | jq .pop
  ssh cluster cat app.ipm.xml | goipm parse -o report.html -`,
		Args:              needLog,
		ValidArgsFunction: completeLogs,
		RunE:              func(command *cobra.Command, logs []string) error { return flags.run(command, logs) },
	}
	f := command.Flags()
	f.StringVarP(&flags.format, "format", "f", "", "one of the formats above (default html, or what the name after -o implies)")
	f.StringVarP(&flags.output, "output", "o", "", "the `file` to write, or - for the standard output")
	f.BoolVar(&flags.full, "full", false, "print the full banner, as ipm_parse -full does")
	f.BoolVar(&flags.html, "html", false, "the same as --format html, as in ipm_parse -html")
	f.BoolVar(&flags.nested, "nested", false, "show nested regions, whatever IPM_NESTED_REGIONS was in the run")
	f.StringArrayVar(&flags.symbols, "symbols", nil, "a `folder` with the run's binaries or debug files; may be repeated")
	addRankFlag(command)
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	_ = command.MarkFlagDirname("symbols")
	flags.part.addFlags(command)
	return command
}

func needLog(command *cobra.Command, logs []string) error {
	if len(logs) == 0 {
		return fmt.Errorf("name a log, or - for the standard input; see %s --help", command.CommandPath())
	}
	return nil
}

func completeLogs(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"xml", "gz"}, cobra.ShellCompDirectiveFilterFileExt
}

func (f *parseFlags) choose() (formats.Format, error) {
	name := f.format
	switch {
	case f.html && name != "" && !strings.EqualFold(name, "html"):
		return formats.Format{}, fmt.Errorf("--html and --format %s ask for two formats; give one", name)
	case name != "":
	case f.html:
		name = "html"
	case f.full:
		name = "text"
	default:
		name = formats.Implied(f.output)
	}
	return formats.Find(name, f.full)
}

func (f *parseFlags) run(command *cobra.Command, logs []string) error {
	format, err := f.choose()
	if err == nil {
		err = chooseRank(command, format)
	}
	if err != nil {
		return err
	}
	part, err := f.part.selection(command)
	if err != nil {
		return err
	}
	if !part.Whole() && format.Follows == view.Never {
		return fmt.Errorf("--format %s is always of the whole run; leave out --phase, --from and --to", format.Name)
	}
	for _, folder := range f.symbols {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return fmt.Errorf("--symbols %s: there is no such folder", folder)
		}
	}
	output, stdout := f.output, command.OutOrStdout()
	if output == "" && format.Suffix != "" {
		if !part.Whole() { // so that the whole run's report stays
			format.Suffix = "." + part.String() + format.Suffix
		}
		output = defaultOutput(format, logs[0])
	}
	if format.Binary && output == "-" && isTerminal(stdout) {
		return fmt.Errorf("%s is not text; name a file with -o", format.Name)
	}
	report, err := loadReport(command, logs, load.Options{
		Traffic: format.Traffic, Visit: format.Visit, Symbols: true, SymbolFolders: f.symbols, Replay: true, Part: part,
	})
	if err != nil {
		return err
	}
	if !format.Follows.Follows(report.Summary) {
		return fmt.Errorf("--format %s of a part needs a trace that holds the part; run the job with IPM_TRACE=1, or leave out --phase, --from and --to", format.Name)
	}
	report.SuggestOrder()
	for r := report; r != nil; r = r.Whole {
		r.Summary.Job.Nested = r.Summary.Job.Nested || f.nested
	}
	if err := writeOutput(stdout, output, logs, func(w io.Writer) error { return format.Write(w, report) }); err != nil {
		return err
	}
	toFile := output != "" && output != "-"
	if toFile || !format.Warns {
		printWarnings(command, report)
	}
	if toFile && f.output == "" {
		_, err = fmt.Fprintln(stdout, safetext.Line(output))
	}
	return err
}

// defaultOutput lies beside the log, or else in the current folder: a site's logs are often not the user's.
func defaultOutput(format formats.Format, log string) string {
	if info, err := os.Stat(log); log == load.Stdin || err == nil && !info.Mode().IsRegular() {
		return format.Path("stdin")
	}
	probe, err := atomicfile.Create(filepath.Dir(log), 0o600)
	if err != nil {
		return format.Path(filepath.Base(log))
	}
	probe.Discard()
	return format.Path(log)
}

// loadReport reads one run for a command, with progress on a terminal.
func loadReport(command *cobra.Command, logs []string, options load.Options) (*analysis.Report, error) {
	bar := newProgress(command.ErrOrStderr(), "reading", true)
	defer bar.finish()
	options.Progress, options.Stdin = bar.update, command.InOrStdin()
	replaying := newProgress(command.ErrOrStderr(), "replaying", true)
	defer replaying.finish()
	options.Replaying = func(done, total int64) {
		bar.finish()
		replaying.update(done, total)
	}
	return load.Report(logs, options)
}

func printWarnings(command *cobra.Command, report *analysis.Report) {
	for _, note := range report.Summary.Notes() {
		command.PrintErrln("goipm: warning:", safetext.Line(note))
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// writeHTMLReport writes the report of one run's log or logs where goipm parse would, and returns its path.
func writeHTMLReport(command *cobra.Command, logs ...string) (string, error) {
	format := formats.All(false)[0]
	report, err := loadReport(command, logs, load.Options{Traffic: true, Symbols: true, Replay: true})
	if err != nil {
		return "", err
	}
	report.SuggestOrder()
	path := defaultOutput(format, logs[0])
	return path, writeOutput(io.Discard, path, logs, func(w io.Writer) error { return format.Write(w, report) })
}
