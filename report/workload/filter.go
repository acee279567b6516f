package workload

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"goipm/internal/number"
)

// Choice is the jobs that someone asks for, as typed. Each string of a list may have several patterns, parted by commas.
type Choice struct {
	Users, Programs, Hosts []string
	Since, Until           string // "" for no limit
}

// Filter chooses the jobs that are reported: those that meet all its conditions. The zero value chooses all.
type Filter struct {
	conditions []condition
	hosts      []hostPattern
}

type condition struct {
	typed   string // stays the same from day to day, as "since 7d" does
	meant   string
	test    func(*Job) bool
	example func(*Job) string // what a job has in the place of what was asked for
}

// NewFilter checks a choice. Ages, such as 7d, count back from now.
func NewFilter(c Choice, now time.Time) (Filter, error) {
	var f Filter
	err := cmp.Or(
		f.byName("user", c.Users, func(j *Job) string { return cmp.Or(j.User, unknown) }),
		f.byName("program", c.Programs, func(j *Job) string { return j.Application }),
		f.byHost(c.Hosts), f.byStart(c.Since, c.Until, now))
	return f, err
}

// byName also tries each word of a name, so that either python or solve.py finds "python solve.py".
func (f *Filter) byName(what string, lists []string, name func(*Job) string) error {
	if len(lists) == 0 {
		return nil
	}
	patterns := strings.Split(strings.Join(lists, ","), ",")
	for i, typed := range patterns {
		_, patterns[i] = path.Split(strings.TrimSpace(typed))
		if _, err := path.Match(patterns[i], ""); err != nil || patterns[i] == "" {
			return fmt.Errorf("--%s %q: give a name, or a pattern such as 'a*'; part several by commas", what, typed)
		}
	}
	matches := func(word string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, word) // checked above
			return matched || pattern == word
		})
	}
	typed := what + " " + strings.Join(patterns, ",")
	f.conditions = append(f.conditions, condition{typed, typed, func(j *Job) bool {
		return matches(name(j)) || slices.ContainsFunc(strings.Fields(name(j)), matches)
	}, name})
	return nil
}

func (f *Filter) byHost(lists []string) error {
	if len(lists) == 0 {
		return nil
	}
	for _, list := range lists {
		patterns, err := parseHosts(list)
		if err != nil {
			return fmt.Errorf("--host %q: %w; write hosts as in 'node[01-16,20],gpu*'", list, err)
		}
		f.hosts = append(f.hosts, patterns...)
	}
	hosts := Filter{hosts: f.hosts}
	typed := "host " + strings.Join(lists, ",")
	f.conditions = append(f.conditions, condition{typed, typed, func(j *Job) bool {
		for _, name := range j.Hosts.All() {
			if hosts.choosesHost(name) {
				return true
			}
		}
		return false
	}, func(j *Job) string {
		first, _, _ := strings.Cut(string(j.Hosts), "\n")
		return cmp.Or(first, unknown)
	}})
	return nil
}

func (f *Filter) byStart(since, until string, now time.Time) error {
	const layout = "2006-01-02 15:04:05 UTC"
	day := func(j *Job) string { return j.date(time.DateOnly) }
	var from time.Time
	if since != "" {
		var err error
		if from, _, err = parsePeriod(since, now); err != nil {
			return fmt.Errorf("--since %q: %w", since, err)
		}
		f.conditions = append(f.conditions, condition{"since " + since, "started from " + from.UTC().Format(layout),
			func(j *Job) bool { return j.Start != 0 && j.Start >= from.Unix() }, day})
	}
	if until != "" {
		_, end, err := parsePeriod(until, now)
		if err != nil {
			return fmt.Errorf("--until %q: %w", until, err)
		} else if !end.After(from) {
			return fmt.Errorf("--since %s is later than --until %s; swap them", since, until)
		}
		f.conditions = append(f.conditions, condition{"until " + until, "started before " + end.UTC().Format(layout),
			func(j *Job) bool { return j.Start != 0 && j.Start < end.Unix() }, day})
	}
	return nil
}

// parsePeriod gives the start and the end of a year, a month or a day. A time is the second that it names, and an age has no length.
func parsePeriod(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for suffix, unit := range map[string]time.Duration{"H": time.Hour, "D": 24 * time.Hour, "W": 7 * 24 * time.Hour} {
		digits, found := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseUint(digits, 10, 32); found && err == nil {
			start = time.Unix(now.Unix()-int64(n)*int64(unit.Seconds()), 0)
			return start, start, nil
		}
	}
	for _, form := range []struct {
		layout              string
		years, months, days int
	}{
		{"2006", 1, 0, 0}, {"2006-1", 0, 1, 0}, {"2006-1-2", 0, 0, 1},
		{layout: "2006-1-2T15:04"}, {layout: "2006-1-2T15:04:05"}, {layout: "2006-1-2T15:04Z07:00"}, {layout: time.RFC3339},
	} {
		if start, err = time.Parse(form.layout, text); err == nil {
			if end = start.AddDate(form.years, form.months, form.days); end.Equal(start) {
				end = start.Add(time.Second)
			}
			return start, end, nil
		}
	}
	return start, end, errors.New("there is no such date; write the year first, as in 2025-03-31, 2025-03 or 2025-03-31T14:00, or give an age, as in 12h, 7d or 4w")
}

func (f *Filter) choosesHost(name string) bool {
	name = strings.ToLower(name)
	return f.hosts == nil || slices.ContainsFunc(f.hosts, func(p hostPattern) bool { return p.matches(name) })
}

// String says which jobs are chosen; "" if all are.
func (f *Filter) String() string { return f.words(func(c condition) string { return c.meant }) }

func (f *Filter) words(of func(condition) string) string {
	var words []string
	for _, c := range f.conditions {
		words = append(words, of(c))
	}
	return strings.Join(words, "; ")
}

// choose applies the filter, and keeps what Unmatched needs.
func (s *Summary) choose(job *Job) bool {
	if s.met == nil {
		s.met = make([]int, len(s.Filter.conditions))
	}
	chosen := true
	for i, c := range s.Filter.conditions {
		met := c.test(job)
		s.met[i], chosen = s.met[i]+count(met), chosen && met
	}
	s.chosen, s.last = s.chosen+count(chosen), job
	return chosen
}

// Unmatched says why the filter chose none of the logs. It is nil if it chose any, or if there are none.
func (s *Summary) Unmatched() error {
	if s.chosen > 0 || s.last == nil {
		return nil
	}
	var counts []string
	for i, c := range s.Filter.conditions {
		if s.met[i] == 0 {
			counts = append(counts, fmt.Sprintf("%s: none (the last log has %s)", c.meant, c.example(s.last)))
		} else {
			counts = append(counts, c.meant+": "+number.Count(s.met[i]))
		}
	}
	return fmt.Errorf("no job passes the filter; of %s, %s", number.Plural(s.Read+s.Cached, "log"), strings.Join(counts, "; "))
}
