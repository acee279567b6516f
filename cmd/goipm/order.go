package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"goipm/internal/analysis/order"
	"goipm/internal/format/placement"
	"goipm/internal/number"
	"goipm/report/load"
	"goipm/report/profile"
	"goipm/report/safetext"
)

type orderFlags struct {
	format, output, hosts string
	cores                 int
	force                 bool
}

func orderCommand() *cobra.Command {
	var flags orderFlags
	var table strings.Builder
	var names []cobra.Completion
	for _, format := range placement.Formats() {
		fmt.Fprintf(&table, "\n  %-9s %s", format.Name, format.About)
		names = append(names, cobra.CompletionWithDesc(format.Name, format.About))
	}
	command := &cobra.Command{
		Use:   "order [--format FORMAT] [-o FILE] LOG...",
		Short: "Find an order of ranks that sends less data between hosts",
		Long: `Order reads who sent how much to whom, and puts ranks that exchange the most on
the same host. Each host keeps its number of ranks. It prints the data between
hosts before and after, and whether the new order is worth using.

With --format it also writes the order for a launcher. Where the new one is not
worth using, the file has the present one, so that a job script can rely on it.

Formats:` + table.String(),
		Example: `  goipm order app.ipm.xml
  goipm order -f rankfile -o rankfile app.ipm.xml
  goipm order -f cray -o MPICH_RANK_ORDER app.ipm.xml
  goipm order -f srun --hosts "$(scontrol show hostnames)" -o hostfile app.ipm.xml`,
		Args:              needLog,
		ValidArgsFunction: completeLogs,
		RunE:              func(command *cobra.Command, logs []string) error { return flags.run(command, logs) },
	}
	f := command.Flags()
	f.StringVarP(&flags.format, "format", "f", "", "one of the formats above")
	f.StringVarP(&flags.output, "output", "o", "", "the `file` to write (default the standard output)")
	f.StringVar(&flags.hosts, "hosts", "", "the `names` of the next job's hosts, between commas or white space")
	f.IntVar(&flags.cores, "cores", 0, "the `number` of cores to bind each rank to (default the threads of the largest team)")
	f.BoolVar(&flags.force, "force", false, "write the best order found, however little it saves")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("hosts", cobra.NoFileCompletions)
	_ = command.RegisterFlagCompletionFunc("cores", cobra.NoFileCompletions)
	return command
}

// choose returns the zero Format if no file is asked for.
func (f *orderFlags) choose(given func(flag string) bool) (format placement.Format, err error) {
	var names []string
	for _, known := range placement.Formats() {
		if names = append(names, known.Name); strings.EqualFold(known.Name, f.format) {
			format = known
		}
	}
	const mostCores = 1 << 16
	switch {
	case format.Write == nil && f.format != "":
		err = fmt.Errorf("--format %s: the formats are %s", f.format, strings.Join(names, ", "))
	case format.Write == nil && slices.ContainsFunc([]string{"output", "hosts", "cores", "force"}, given):
		err = fmt.Errorf("say with --format which file to write: %s", strings.Join(names, ", "))
	case given("hosts") && !format.TakesNames:
		err = fmt.Errorf("--format %s names no hosts, and suits any; leave out --hosts", format.Name)
	case given("cores") && !format.Binds:
		err = fmt.Errorf("--format %s binds no ranks; leave out --cores", format.Name)
	case given("cores") && (f.cores < 1 || f.cores > mostCores):
		err = fmt.Errorf("--cores %d: give the number of cores for each rank, such as 4", f.cores)
	}
	return format, err
}

// hostList drops repeats, since some schedulers list a host for each of its cores.
func hostList(text string) (hosts []string, err error) {
	seen := map[string]bool{}
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if err := placement.CheckName(name); err != nil {
			return nil, fmt.Errorf("--hosts: %w; list each by itself, as scontrol show hostnames does", err)
		}
		if !seen[name] {
			hosts, seen[name] = append(hosts, name), true
		}
	}
	if len(hosts) == 0 {
		return nil, errors.New("--hosts is empty; list the next job's hosts, as scontrol show hostnames does inside it")
	}
	return hosts, nil
}

func (f *orderFlags) run(command *cobra.Command, logs []string) error {
	format, err := f.choose(command.Flags().Changed)
	var hosts []string
	if err == nil && command.Flags().Changed("hosts") {
		hosts, err = hostList(f.hosts)
	}
	if err != nil {
		return err
	}
	report, err := loadReport(command, logs, load.Options{Traffic: true, Replay: true})
	if err != nil {
		return err
	}
	plan := order.Find(report.Summary, report.Traffic, report.Waits)
	if plan.Absent != "" {
		return fmt.Errorf("%s: %s", logs[0], plan.Absent)
	}
	printWarnings(command, report)
	for _, note := range plan.Notes {
		command.PrintErrln("goipm: warning:", note)
	}
	text, out := describePlan(plan), command.OutOrStdout()
	switch {
	case format.Write != nil:
		p, err := f.place(plan, report.Summary, format, hosts)
		if err == nil {
			err = writeOutput(out, f.output, logs, func(w io.Writer) error { return format.Write(w, p) })
		}
		if err != nil {
			return err
		}
		file := f.output
		if file == "" || file == "-" {
			file, out = "FILE", command.ErrOrStderr()
		}
		text += describeFile(plan, p, format, safetext.Line(file), hosts != nil)
	case plan.Against == "":
		text += "To write it for a launcher, add --format; see goipm order --help.\n"
	}
	_, err = io.WriteString(out, text)
	return err
}

func (f *orderFlags) place(plan *order.Plan, s *profile.Summary, format placement.Format, hosts []string) (placement.Placement, error) {
	p := placement.Placement{Host: plan.Present, Hosts: len(plan.Hosts), Names: hosts, Cores: f.cores}
	if plan.Against == "" || f.force {
		p.Host = plan.Best
	}
	if p.Cores == 0 {
		p.Cores = max(s.LargestTeam(), 1)
	}
	if hosts != nil && len(hosts) != p.Hosts {
		return p, fmt.Errorf("--hosts names %s, but the run had %d; give as many", number.Plural(len(hosts), "host"), p.Hosts)
	}
	if hosts == nil && format.NeedsNames {
		p.Names = plan.Hosts
		for _, name := range p.Names {
			if err := placement.CheckName(name); err != nil {
				return p, fmt.Errorf("in the log, %w; name the hosts with --hosts", err)
			}
		}
	}
	return p, nil
}

func describePlan(plan *order.Plan) string {
	text := fmt.Sprintf("%s on %s\n", number.Plural(len(plan.Present), "rank"), number.Plural(len(plan.Hosts), "host"))
	line := func(label, figure, remark string) {
		text += strings.TrimRight(fmt.Sprintf("  %-34s %10s  %s", label, figure, remark), " ") + "\n"
	}
	if plan.PointToPoint > 0 {
		line("point-to-point data", number.Bytes(plan.PointToPoint), "")
		line("  between hosts, as it ran", number.Bytes(plan.Before), number.Percent(plan.Before/plan.PointToPoint))
		line("  between hosts, best order found", number.Bytes(plan.After), number.Percent(plan.After/plan.PointToPoint))
		line("data given to collectives", number.Bytes(plan.Collectives), "")
		remark := "at most"
		if plan.WithWaiting {
			remark = "at most; this includes all waiting"
		}
		line("time in point-to-point transfers", number.Percent(plan.Time), remark)
	}
	if plan.Against != "" {
		return text + "Keep the present order: " + plan.Against + ".\n"
	}
	return text + fmt.Sprintf("Try the new order: it cuts the point-to-point data between hosts by %s. Only a run shows how much time that saves.\n",
		number.WholePercent(plan.Saved()))
}

func describeFile(plan *order.Plan, p placement.Placement, format placement.Format, file string, newHosts bool) string {
	which := "new"
	if slices.Equal(p.Host, plan.Present) {
		which = "present"
	}
	text := fmt.Sprintf("The file has the %s order", which)
	switch {
	case format.NeedsNames && !newHosts:
		text += ", on the log's hosts; --hosts names others"
	case format.Binds:
		text += ", with " + number.Plural(p.Cores, "core") + " for each rank"
		if !newHosts {
			text += "; outside a scheduler's job, Open MPI 4 needs --hosts"
		}
	case !format.TakesNames:
		text += "; give each host as many ranks as its line lists"
	}
	return text + ". Use it with\n  " + strings.NewReplacer("=FILE", "="+file, " FILE", " "+file, "RANKS", strconv.Itoa(len(p.Host))).Replace(format.Use) + "\n"
}
