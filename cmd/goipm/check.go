package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"goipm/report/analysis"
	"goipm/report/load"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/safetext"
)

type checkFlags struct {
	part            partFlags
	minima          []string
	scheme          string
	allowIncomplete bool
}

// A minimum is the least that a metric may be.
type minimum struct {
	key   pop.Key
	least float64
}

func checkCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check --min METRIC=LIMIT LOG...",
		Short: "Fail if a run's efficiency is below a limit",
		Long: `Check reads the log of one run and exits with status 1 if a POP metric is below
its limit, was not measured, or the run is incomplete.

Metrics:
  ` + strings.Join(metricKeys(), "\n  "),
		Example: `  goipm check --min parallel=0.8 app.ipm.xml
  goipm check --min parallel=0.9 --phase loop app.ipm.xml
  goipm check --min load_balance=90%,transfer=0.95 --scheme multiplicative app.ipm.xml`,
		Args:              needLog,
		ValidArgsFunction: completeLogs,
		RunE:              func(command *cobra.Command, logs []string) error { return flags.run(command, logs) },
	}
	f := command.Flags()
	f.StringArrayVar(&flags.minima, "min", nil, "`METRIC=LIMIT`, with a limit such as 0.8 or 80%; may be repeated")
	f.StringVar(&flags.scheme, "scheme", "additive", "additive or multiplicative")
	f.BoolVar(&flags.allowIncomplete, "allow-incomplete", false, "judge a run even if ranks are missing or did not finish")
	var starts []cobra.Completion
	for _, key := range metricKeys() {
		starts = append(starts, key+"=")
	}
	_ = command.RegisterFlagCompletionFunc("min", cobra.FixedCompletions(starts, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace))
	_ = command.RegisterFlagCompletionFunc("scheme", cobra.FixedCompletions([]cobra.Completion{"additive", "multiplicative"}, cobra.ShellCompDirectiveNoFileComp))
	flags.part.addFlags(command)
	return command
}

func metricKeys() []string {
	var keys []string
	for _, key := range pop.Keys() {
		keys = append(keys, string(key))
	}
	return keys
}

func parseMinima(flags []string) ([]minimum, error) {
	if len(flags) == 0 {
		return nil, errors.New("there is nothing to check; give a limit, such as --min parallel=0.8")
	}
	var minima []minimum
	for _, flag := range flags {
		for item := range strings.SplitSeq(flag, ",") {
			name, limit, found := strings.Cut(item, "=")
			if !found {
				return nil, fmt.Errorf("--min %s: write METRIC=LIMIT, with a decimal point, such as parallel=0.8", flag)
			}
			key, known := pop.Find(name)
			if !known {
				return nil, fmt.Errorf("--min %s: there is no metric %q; the metrics are %s", flag, name, strings.Join(metricKeys(), ", "))
			}
			digits, percent := strings.CutSuffix(strings.TrimSpace(limit), "%")
			least, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
			if percent {
				least /= 100
			}
			if inRange := least >= 0 && least <= 1; err != nil || !inRange {
				return nil, fmt.Errorf("--min %s: the limit must lie from 0 to 1, or from 0%% to 100%%", flag)
			}
			minima = append(minima, minimum{key, least})
		}
	}
	return minima, nil
}

func (f *checkFlags) run(command *cobra.Command, logs []string) error {
	minima, err := parseMinima(f.minima)
	if err != nil {
		return err
	}
	f.scheme = strings.ToLower(f.scheme)
	if f.scheme != "additive" && f.scheme != "multiplicative" {
		return fmt.Errorf("--scheme %s: the schemes are additive and multiplicative", f.scheme)
	}
	part, err := f.part.selection(command)
	if err != nil {
		return err
	}
	report, err := loadReport(command, logs, load.Options{Replay: true, Part: part})
	if err != nil {
		return err
	}
	printWarnings(command, report)
	var failures []string
	for _, m := range minima {
		verdict := "ok"
		passed, text := f.judge(report, m)
		if !passed {
			verdict, failures = "FAIL", append(failures, text)
		}
		if _, err := fmt.Fprintf(command.OutOrStdout(), "%-5s %s\n", verdict, safetext.Line(text)); err != nil {
			return err
		}
	}
	if !report.Summary.Complete() && !f.allowIncomplete {
		failures = append(failures, "the run is incomplete (--allow-incomplete judges it all the same)")
	}
	if len(failures) > 0 {
		return fmt.Errorf("%s: %s", logs[0], strings.Join(failures, "; "))
	}
	return nil
}

func (f *checkFlags) judge(report *analysis.Report, m minimum) (passed bool, text string) {
	efficiencies := &report.POP
	if f.allowIncomplete {
		efficiencies = efficiencies.OfPresentRanks()
	}
	value, labels := efficiencies.Additive[m.key], f.scheme
	if f.scheme == "multiplicative" {
		value = efficiencies.Multiplicative[m.key]
	}
	if key, ofDevices := strings.CutPrefix(string(m.key), string(pop.GPUPrefix)); ofDevices {
		value, labels = efficiencies.GPU[pop.Key(key)], "multiplicative"
	}
	if value == (profile.Value{}) {
		value.Reason = profile.NoGPUs
	}
	if m.key == pop.LoadBalance && len(report.Summary.Rows) == 1 { // which would be 1 whatever the job's was
		value = pop.OfSomeRanks(report.Summary, value)
	}
	if !value.Known {
		return false, fmt.Sprintf("%s was not measured: %s", m.key, value.Reason)
	}
	if report.POP.Part != "" {
		labels += ", of " + report.POP.Part
	} else if value.Estimate {
		labels += ", estimated"
	}
	if m.key == pop.Parallel && report.POP.MPIOnly {
		labels += ", MPI only"
	}
	if part := report.Summary.Part; part != nil {
		labels += ", in " + part.Title()
	}
	const rounding = 1e-9 // a metric that is exactly its limit passes
	passed, relation, digits := value.Number+rounding >= m.least, "at least", 3
	if !passed {
		relation = "below"
		for digits < 9 && fmt.Sprintf("%.*f", digits, value.Number) >= fmt.Sprintf("%.*f", digits, m.least) {
			digits++
		}
	}
	text = fmt.Sprintf("%s is %.*f (%s), %s %.9g", m.key, digits, value.Number, labels, relation, m.least)
	if least, most := value.Range(); least < m.least && m.least <= most {
		text += fmt.Sprintf("; but it may be anything from %.3f to %.3f, which a run with IPM_TRACE=1 settles", least, most)
	}
	return passed, text
}
