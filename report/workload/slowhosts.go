package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"goipm/internal/number"
	"goipm/internal/slowhost"
	"goipm/internal/tabular"
)

// slowHosts is the analysis that finds the hosts on which programs compute longer.
type slowHosts struct {
	jobs   slowhost.Jobs
	judged *slowhost.Verdict // nil after an add

	names  []string // of the job in hand
	places []slowhost.Place
}

func (a *slowHosts) grow(jobs int) { a.jobs.Grow(jobs) }

func (a *slowHosts) add(path string, job *Job, chosen bool) {
	times := job.HostTimes
	if times == nil {
		return
	}
	a.judged, a.names, a.places = nil, a.names[:0], a.places[:0]
	for _, name := range job.Hosts.All() {
		a.names = append(a.names, name)
	}
	lacks := func(host int32) bool { return host < 0 || int(host) >= len(a.names) }
	if len(times.Hosts) != len(times.Longer) || lacks(times.Slowest) || slices.ContainsFunc(times.Hosts, lacks) {
		return // only a cache that was tampered with has such a job
	}
	for i, host := range times.Hosts {
		a.places = append(a.places, slowhost.Place{Host: a.names[host], Longer: times.Longer[i], Outer: host == 0 || int(host) == len(a.names)-1})
	}
	a.jobs.Add(&slowhost.Job{
		Log: path, Machine: times.Machine, User: cmp.Or(job.User, unknown), Program: job.Application, Start: job.Start, CoreHours: job.CoreHours,
		Kind: times.Kind, Places: a.places, Slowest: a.names[times.Slowest], Busy: times.Busy, Lead: times.Lead, Wanted: chosen,
	})
}

// verdict is of all jobs so far, whatever the filter.
func (a *slowHosts) verdict() *slowhost.Verdict {
	if a.judged == nil {
		a.judged = a.jobs.Judge()
	}
	return a.judged
}

func (a *slowHosts) table(filter *Filter) *tabular.Table {
	type host = slowhost.Host
	v := a.verdict()
	chosen := func(hosts []host) []host {
		return slices.DeleteFunc(slices.Clone(hosts), func(h host) bool { return !h.Wanted || !filter.choosesHost(h.Name) })
	}
	hosts := chosen(v.Slow)
	t := tabular.Of("slow_host", "Slow hosts", hosts)
	t.Caption = fmt.Sprintf("Different users' programs computed longer on these hosts than on others in the same place of the same kind of job. "+
		"%s were compared, in %s.", number.Plural(v.Hosts, "host"), number.Plural(v.Jobs, "job"))
	if common := chosen(v.Common); len(common) > 0 {
		var names []string
		for _, h := range common {
			names = append(names, h.Name)
		}
		t.Warnings = []string{fmt.Sprintf("Slower than the hosts that they share jobs with, but not listed as slow, since many are alike, as in an older generation or a hot rack: %s.", someOf(names, 10))}
	}
	add := func(key, title string, unit tabular.Unit, cell func(*slowhost.Spell) tabular.Cell) {
		t.Add(key, title, unit, func(h host) tabular.Cell { return cell(h.Latest()) })
	}
	text := func(key, title string, unit tabular.Unit, of func(*slowhost.Spell) string) {
		add(key, title, unit, func(s *slowhost.Spell) tabular.Cell { return tabular.Text(of(s)) })
	}
	machineTitle := ""
	if v.Machines > 1 {
		machineTitle = "Machine"
	}
	t.Label("name", "Host", tabular.Code, func(h host) tabular.Cell { return tabular.Text(h.Name) })
	t.Add("machine", machineTitle, tabular.Words, func(h host) tabular.Cell { return tabular.Text(h.Machine) })
	add("slowdown", "Slower by", tabular.Percent, func(s *slowhost.Spell) tabular.Cell { return tabular.Float(s.Slowdown) })
	text("start", "", tabular.Words, func(s *slowhost.Spell) string { return utc(s.First, time.RFC3339) })
	text("last_healthy", "", tabular.Words, func(s *slowhost.Spell) string { return utc(s.Before, time.RFC3339) })
	text("recovered", "", tabular.Words, func(s *slowhost.Spell) string { return utc(s.After, time.RFC3339) })
	text("", "When", tabular.Words, whenSlow)
	add("jobs", "Jobs", tabular.Count, func(s *slowhost.Spell) tabular.Cell { return tabular.Int(s.Jobs) })
	add("users", "Users", tabular.Count, func(s *slowhost.Spell) tabular.Cell { return tabular.Int(len(s.Users)) })
	add("applications", "Programs", tabular.Count, func(s *slowhost.Spell) tabular.Cell {
		return tabular.Int(len(s.Programs)).Hinting(someOf(s.Programs, 10))
	})
	text("user", "", tabular.Words, func(s *slowhost.Spell) string { return someOf(s.Users, 10) })
	text("application", "", tabular.Words, func(s *slowhost.Spell) string { return someOf(s.Programs, 10) })
	add("lost_core_hours", "Lost hours", tabular.Hours, func(s *slowhost.Spell) tabular.Cell { return tabular.Float(s.Cost).Estimated(true) })
	text("logs", "Logs that show it", tabular.Code, func(s *slowhost.Spell) string { return strings.Join(s.Logs, " ") })
	t.Add("note", "", tabular.Words, func(h host) tabular.Cell {
		s := h.Latest()
		return tabular.Text(fmt.Sprintf("computed %s longer on %s, %s; see %s", number.Percent(s.Slowdown), cmp.Or(h.Machine, "its machine"), whenSlow(s), strings.Join(s.Logs, " ")))
	})
	return t.IfAsked(v.Hosts > 0, "no user ran a program twice at one size on different sets of two or more hosts")
}

func whenSlow(s *slowhost.Spell) string {
	when := "since " + utc(s.First, time.DateOnly)
	if s.Before == 0 {
		when += " or earlier"
	}
	if s.After != 0 {
		when += "; recovered by " + utc(s.After, time.DateOnly)
	}
	return when
}

// utc writes Unix seconds; "" for 0.
func utc(seconds int64, layout string) string {
	if seconds == 0 {
		return ""
	}
	return time.Unix(seconds, 0).UTC().Format(layout)
}

func someOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), number.Count(len(names)-most))
	}
	return strings.Join(names, ", ")
}
