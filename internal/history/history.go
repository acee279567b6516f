// Package history is the study of goipm compare --history: one run beside the earlier runs of
// its program, size and command. Package usual judges; this one only words and lays out.
package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goipm/internal/analysis/usual"
	"goipm/internal/number"
	"goipm/report/safetext"
)

// Study is a run that has been judged.
type Study struct {
	*usual.Judgement
	log, application string
	earlier          []usual.Entry
	Notes            []string
}

// Judgeable says why a run cannot be judged, whatever its history; nil if it can.
func Judgeable(log string, run *usual.Run) error {
	switch {
	case !run.Whole:
		return errors.New(safetext.Line(log) + ": the run was killed, or its log lacks ranks or their MPI calls, so its time cannot be set against others; goipm parse shows what it holds")
	case !run.Comparable():
		return errors.New(safetext.Line(log) + ": the log has no date or no runtime, so it cannot be set against earlier runs; name those: goipm compare EARLIER... -- LOG")
	}
	return nil
}

// New judges a Judgeable run by the archive of a folder. If too few runs came before it, the error describes the nearest.
func New(log, application string, run *usual.Run, folder string, archive *usual.Archive) (*Study, error) {
	j, earlier := archive.Judge(run)
	if j == nil {
		return nil, tooFew(application, run, folder, len(earlier), archive.Misses(run))
	}
	s := &Study{Judgement: j, log: log, application: application, earlier: earlier}
	if odd := len(j.Earlier) - len(j.Usual); odd > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("What is usual leaves out %d of the %d earlier runs, whose time stands out.", odd, len(j.Earlier)))
	}
	if j.Outcome == usual.SlowerAgain {
		s.Notes = append(s.Notes, "Since such runs recur, goipm workload does not list this one.")
	}
	return s, nil
}

func tooFew(application string, run *usual.Run, folder string, found int, misses []usual.Miss) error {
	const shown = 3
	var text strings.Builder
	fmt.Fprintf(&text, "%s has %s of %s with this command line, %s, %s in all and %s; it takes %d to know what is usual. ", folder, number.Plural(found, "earlier run"), application,
		number.Plural(int(run.Ranks), "rank"), number.Plural(int(run.Threads), "thread"), number.Plural(int(run.Hosts), "host"), usual.MinEarlier)
	var nearest []string
	for _, miss := range misses[:min(len(misses), shown)] {
		nearest = append(nearest, fmt.Sprintf("%s %s (%s)", number.Count(miss.Runs), miss.Reason, miss.Log))
	}
	if len(nearest) > 0 {
		text.WriteString("Of the program's other runs, " + strings.Join(nearest, "; ") + ". ")
	}
	if found+len(nearest) > 0 {
		text.WriteString("To compare with any of these: goipm compare OTHER LOG")
	} else {
		text.WriteString("It has no other run of this program")
	}
	return errors.New(safetext.Line(text.String()))
}

func (s *Study) slower() bool { return s.Outcome == usual.Slower || s.Outcome == usual.SlowerAgain }

func (s *Study) change() float64 { return s.Difference() / s.UsualTime() }

// Verdict says how the run compares, and why it was slower if it was.
func (s *Study) Verdict() string {
	took := fmt.Sprintf("%s took %s, where %s is usual", s.application, number.Seconds(s.Run.Time()), number.Seconds(s.UsualTime()))
	runs := number.Plural(len(s.Earlier), "earlier run")
	switch s.Outcome {
	case usual.AsUsual:
		return fmt.Sprintf("As usual: %s. By %s, only a time above %s is slower than usual.", took, runs, number.Seconds(s.Most))
	case usual.Faster:
		return fmt.Sprintf("Faster than usual: %s (-%s, against %s).", took, number.WholePercent(-s.change()), runs)
	case usual.SlowerAgain:
		runs = fmt.Sprintf("like %d of %s", s.Alike, runs)
	default:
		runs = "against " + runs
	}
	return fmt.Sprintf("Slower than usual: %s (+%s, %s). Likely cause: %s. %s", took, number.WholePercent(s.change()), runs, s.Cause.Title, s.Cause.Evidence)
}

// Check returns an error if the run was slower than usual, and by more than this share.
func (s *Study) Check(limit float64) error {
	if s.slower() && s.change() > limit {
		return fmt.Errorf("the run took %s longer than usual, which is above the limit of %s", number.Percent(s.change()), number.Percent(limit))
	}
	return nil
}

func (s *Study) isUsual(run *usual.Run) bool { return slices.Contains(s.Usual, run) }

// Logs returns those of the earlier runs.
func (s *Study) Logs() (logs []string) {
	for _, e := range s.earlier {
		logs = append(logs, e.Log)
	}
	return logs
}
