package whatif

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"goipm/internal/analysis/cause"
	"goipm/internal/number"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/table"
)

// Change is one to a function of the application.
type Change = cause.Change

// CodeAnswer is a prediction for a changed program.
type CodeAnswer struct {
	Predicted profile.Seconds
	Estimate  bool // there was no trace to replay
	changes   []Change
	changed   *cause.Changed
	measured  profile.Seconds
	notes     []string
}

// AskCode predicts the runtime of a report's run with some functions changed. Without a
// whole trace that is an estimate, and the machine must be the run's own.
func AskCode(r *analysis.Report, machine Machine, changes []Change) (*CodeAnswer, error) {
	changed, err := cause.Apply(r.Summary, changes)
	if err != nil {
		return nil, err
	}
	a := &CodeAnswer{changes: changes, changed: changed, measured: r.Summary.Wall(), notes: append([]string{}, r.Summary.Notes()...)}
	switch {
	case r.Replay != nil && r.Replay.Ideal.Known || machine != Machine{Speed: 1}:
		machine.Code = changed
		replayed, err := Ask(r, machine)
		if err != nil {
			return nil, err
		}
		a.Predicted, a.notes = replayed.Predicted, replayed.notes
	case !r.Summary.Complete():
		return nil, errors.New("a prediction needs the whole run of every rank")
	default:
		a.Predicted, a.Estimate = max(a.measured-changed.Saved(), 0), true
		a.notes = append(a.notes, "without a whole trace, each step is taken to last as long as its slowest rank; run with IPM_TRACE=1 for a replay")
	}
	if changed.Error > 2*trusted {
		a.notes = append(a.notes, fmt.Sprintf("there are few samples, so the functions' time has a standard error of %s; run longer or raise IPM_SAMPLE",
			number.WholePercent(changed.Error)))
	}
	return a, nil
}

// WriteText writes the answer for a terminal.
func (a *CodeAnswer) WriteText(w io.Writer) error {
	t := table.Table{Columns: []string{"Function", "Change"}}
	for _, change := range a.changes {
		var words []string
		if change.Speed != 0 {
			words = append(words, number.Exact(change.Speed)+"x as fast")
		}
		if change.Spread {
			words = append(words, "spread evenly over the ranks")
		}
		t.Add(table.Text(change.Function), table.Text(strings.Join(words, ", ")))
	}
	how := "Predicted"
	if a.Estimate {
		how = "Estimated"
	}
	verdict := fmt.Sprintf("%s runtime: %s; the run took %s, of which the average rank spent %s in the changed code.",
		how, number.Seconds(a.Predicted), number.Seconds(a.measured), number.Seconds(a.changed.Seconds))
	_, err := io.WriteString(w, table.Document(verdict, []table.Table{t}, a.notes))
	return err
}

// WriteJSON writes the answer for scripts, in seconds.
func (a *CodeAnswer) WriteJSON(w io.Writer) error {
	var changes []map[string]any
	for _, change := range a.changes {
		speed := change.Speed
		if speed == 0 {
			speed = 1
		}
		changes = append(changes, map[string]any{"function": change.Function, "speed": speed, "spread": change.Spread})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{
		"json_version": 1, "wallclock": a.measured, "predicted_seconds": a.Predicted, "estimated": a.Estimate, "changes": changes,
		"changed_seconds": a.changed.Seconds, "changed_error": a.changed.Error, "warnings": a.notes,
	})
}
