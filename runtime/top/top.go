// Package top draws one screen about a running job: its efficiency and findings
// so far, its last minute, and who waits for whom. It reads nothing itself.
package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/symbols"
	"goipm/report/table"
	"goipm/report/waitfor"
	"goipm/report/waits"
)

const (
	shownFindings = 3
	minRows       = 4
	symbolBudget  = time.Second
)

// View follows one job from frame to frame. The zero value is ready for the first frame's ranks.
type View struct {
	Remark string // a line for every frame, or ""

	summary profile.Summary
	graph   waitfor.Graph
	recent  recent
	before  profile.Summary // of the last frame
	sources map[profile.SiteKey]profile.Source
}

// Add takes one rank into the next frame.
func (v *View) Add(r *profile.Rank) {
	v.summary.Add(r)
	v.graph.Add(r)
	v.recent.add(r)
}

// Empty reports whether the next frame has no rank.
func (v *View) Empty() bool { return len(v.summary.Rows) == 0 }

// Frame returns the lines that show the ranks added since the last frame. It
// leaves out the least telling ranks to fit the height, unless that is 0.
func (v *View) Frame(height int) []string {
	s := &v.summary
	cycle := v.graph.Cycle(false)
	// A short call in progress is no sign of a hang here, as it is in a killed job.
	steady := *s
	steady.Pending = slices.DeleteFunc(slices.Clone(s.Pending), func(p profile.RankPending) bool {
		return float64(p.For) < waitfor.Patience.Seconds()
	})
	report := analysis.Analyse(&steady, nil)
	report.Findings = report.Findings[:min(len(report.Findings), shownFindings)]
	v.resolve(report)

	lines := heading(s)
	if v.Remark != "" {
		lines = append(lines, v.Remark)
	}
	lines = append(lines, efficiencies(report))
	if polls := s.UntimedPolls(); polls != "" {
		lines = append(lines, polls)
	}
	if cycle != nil {
		text := cycle.String()
		lines = append(lines, strings.ToUpper(text[:len("deadlock")])+text[len("deadlock"):])
	} else {
		lines = append(lines, findings(report)...)
	}
	for i := range lines {
		lines[i] = safetext.Line(lines[i])
	}
	rows, lastMinute := len(s.Rows), v.recent.lines()
	if height > 0 {
		rows = max(height-2*len(lines)-len(lastMinute)-4, minRows) // a sentence may wrap
	}
	lines = slices.Concat(lines, lastMinute, []string{""}, v.ranks(cycle, rows))
	v.recent = recent{}
	v.before, v.summary, v.graph = profile.Summary{Rows: s.Rows}, profile.Summary{}, waitfor.Graph{}
	return lines
}

// resolve names the sites that the frame shows, and looks each up only once.
func (v *View) resolve(report *analysis.Report) {
	s := &v.summary
	if v.sources == nil {
		v.sources = map[profile.SiteKey]profile.Source{}
	}
	var fresh []profile.SiteKey
	want := func(key profile.SiteKey) {
		if source, known := v.sources[key]; s.Places[key] == nil {
			return
		} else if known {
			s.Places[key].Source = cmp.Or(s.Places[key].Source, source)
		} else {
			v.sources[key], fresh = profile.Source{}, append(fresh, key)
		}
	}
	for _, p := range s.Pending {
		want(p.Site)
	}
	for _, finding := range report.Findings {
		want(finding.Site)
	}
	if len(fresh) > 0 {
		symbols.Resolve(s, symbols.Options{Only: fresh, Budget: symbolBudget})
	}
	for _, key := range fresh {
		v.sources[key] = s.Places[key].Source
	}
}

func heading(s *profile.Summary) []string {
	name := "run " + s.Job.Cookie
	if s.Job.ID != "" {
		name = "job " + s.Job.ID
	}
	lines := []string{fmt.Sprintf("%s, %s, %s so far: %s",
		name, table.Plural(s.Size(), "rank"), table.Seconds(s.Wall()).Text, s.Job.Command)}
	if len(s.Rows) < s.Size() {
		lines = append(lines, fmt.Sprintf("The figures are those of the %s here; goipm top --help says how to see other hosts.",
			table.Plural(len(s.Rows), "rank")))
	}
	return lines
}

func efficiencies(report *analysis.Report) string {
	s := report.Summary
	mpi := s.Stat(func(row *profile.Row) float64 { return float64(row.MPI) }).Sum
	wall := s.Stat(func(row *profile.Row) float64 { return float64(row.Wall) }).Sum
	parts := []string{"MPI " + cmp.Or(table.Share(mpi, wall).Text, "-")}
	for _, metric := range pop.Tree() {
		value, title := report.POP.Additive[metric.Key], strings.ToLower(metric.Title)
		if metric.Key == pop.Parallel && report.POP.MPIOnly {
			title += " (MPI only)"
		}
		if metric.Key == pop.Parallel || value.Known && slices.Contains([]pop.Key{pop.LoadBalance, pop.Communication, pop.Thread}, metric.Key) {
			parts = append(parts, strings.TrimSuffix(title, " efficiency")+" "+table.Efficiency(value).Text)
		}
	}
	if part := report.POP.Part; part != "" {
		return parts[0] + "; efficiency of " + part + ": " + strings.Join(parts[1:], ", ")
	}
	return parts[0] + "; efficiency: " + strings.Join(parts[1:], ", ")
}

func findings(report *analysis.Report) []string {
	if waits.Stuck(report.Summary) {
		return []string{"No findings: much of the time so far is in calls that have not returned."}
	}
	if reason := report.Unjudged(); reason != "" && len(report.Findings) == 0 {
		return []string{"No findings: " + reason + "."}
	}
	if len(report.Findings) == 0 {
		return []string{"No findings so far."}
	}
	var lines []string
	for _, finding := range report.Findings {
		if finding.Warns() {
			lines = append(lines, finding.Warning())
			continue
		}
		line := fmt.Sprintf("%s: %s of core time", finding.Title, table.Value(
			profile.Value{Number: finding.Severity, Known: true, Estimate: finding.Estimate}, table.Percent).Text)
		if len(finding.Ranks) > 0 {
			line += ", " + finding.Ranks.Phrase()
		}
		if where := finding.Where(report.Summary); where != "" {
			line += ", seen in " + where
		}
		lines = append(lines, line)
	}
	return lines
}

func (v *View) ranks(cycle *waitfor.Cycle, limit int) []string {
	s := &v.summary
	calls := newPending(s)
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for i := range cells {
			cells[i] = safetext.Line(cells[i])
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // a strings.Builder cannot fail
	}
	line("RANK", "HOST", "MPI", "LATELY", "CALLS", "IN", "FOR", "WAITS FOR", "AT")
	for _, row := range calls.mostTelling(cycle, limit) {
		lately := "-"
		if before := v.before.Row(row.Rank); before != nil && row.Wall > before.Wall {
			span := row.Wall - before.Wall
			lately = table.Share(min(max(row.MPI-before.MPI, 0), span), span).Text
		}
		line(append([]string{fmt.Sprint(row.Rank), row.Host, table.Share(row.MPI, row.Wall).Text, lately, table.Count(row.Calls).Text},
			calls.describe(row.Rank)...)...)
	}
	_ = columns.Flush()
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	if hidden := len(s.Rows) - limit; hidden > 0 {
		lines = append(lines, fmt.Sprintf("and %d more; --once shows all", hidden))
	}
	return lines
}
