// Package whatif reports the runtime that package replay predicts on another
// machine, with what a reader needs to judge it.
package whatif

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"goipm/internal/number"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	"goipm/report/table"
)

// A prediction that may be off by more than trusted has a warning, and one that may be off by more than useless is refused.
const trusted, useless = 0.05, 0.15

// Machine is the one that is asked about.
type Machine = replay.Machine

// Answer is a prediction.
type Answer struct {
	replay.Prediction
	machine  Machine
	replay   *profile.Replay
	measured profile.Seconds
	notes    []string
}

// Ask predicts the runtime of a report's run, whose trace must be whole. It refuses where the answer rests on what the run does not show.
func Ask(r *analysis.Report, machine Machine) (*Answer, error) {
	if r.Replay != nil && r.Replay.Ideal.Known {
		if err := supported(r.Replay.Network, machine); err != nil {
			return nil, err
		}
	}
	prediction, err := replay.Predict(r.Journal, r.Summary, r.Replay, machine)
	if err != nil {
		return nil, err
	}
	a := &Answer{Prediction: prediction, machine: machine, replay: r.Replay, measured: r.Summary.Wall(), notes: append([]string{}, r.Summary.Notes()...)}
	if doubt := profile.Share(a.Predicted-a.Least, a.Predicted); doubt > trusted {
		text := fmt.Sprintf("much of this run's transfer time is neither latency nor bandwidth, as far as it shows them: "+
			"the runtime is %s if that time stays, and %s if the network shortens it", number.Seconds(a.Predicted), number.Seconds(a.Least))
		if doubt > useless {
			return nil, errors.New("there is no prediction, since " + text + "; trace a longer run, on cores that the job has to itself")
		}
		a.notes = append(a.notes, text)
	}
	if math.Abs(a.modelError()) > trusted && (machine.Latency.Known || machine.Bandwidth.Known) {
		a.notes = append(a.notes, fmt.Sprintf("one latency and one bandwidth describe this run poorly: with the fitted ones the replay is %s off, "+
			"and the prediction may be off by as much", number.WholePercent(math.Abs(a.modelError()))))
	}
	return a, nil
}

// supported refuses to change one figure of the network from a value that is not known.
func supported(measured profile.Network, machine Machine) error {
	refuse := func(figure, other, reason string) error {
		return fmt.Errorf("there is no prediction for another %s alone, since this run's own is not measured: %s; give --%s too", figure, reason, other)
	}
	switch {
	case machine.Bandwidth.Known && !machine.Latency.Known && !measured.PerByte.Known:
		return refuse("bandwidth", "latency", measured.PerByte.Reason)
	case machine.Latency.Known && !machine.Bandwidth.Known && !measured.Latency.Known:
		return refuse("latency", "bandwidth", measured.Latency.Reason)
	}
	return nil
}

func (a *Answer) modelError() float64 { return profile.Share(a.Modelled-a.measured, a.measured) }

func rate(bytesPerSecond float64) table.Cell {
	if math.IsInf(bytesPerSecond, 1) {
		return table.Cell{Text: "unlimited", Numeric: true}
	}
	return table.Cell{Text: number.DecimalBandwidth(bytesPerSecond), Numeric: true}
}

// target returns the network that the prediction is for.
func (a *Answer) target() (latency, bandwidth profile.Value) {
	if latency = a.machine.Latency; !latency.Known {
		latency = a.replay.Network.Latency
	}
	if bandwidth = a.machine.Bandwidth; !bandwidth.Known {
		bandwidth = a.replay.Network.Bandwidth()
	}
	return latency, bandwidth
}

// WriteText writes the answer for a terminal.
func (a *Answer) WriteText(w io.Writer) error {
	t := table.Table{Columns: []string{"", "Latency", "Bandwidth", "CPU", "Runtime", "Against the run"}}
	row := func(name string, latency, bandwidth profile.Value, speed float64, runtime profile.Seconds) {
		t.Add(table.Text(name), table.Value(latency, table.Seconds), table.Value(bandwidth, rate), table.Cell{Text: number.Exact(speed) + "x", Numeric: true},
			table.Seconds(runtime), table.Cell{Text: fmt.Sprintf("%+.1f%%", 100*profile.Share(runtime-a.measured, a.measured)), Numeric: true})
	}
	t.Add(table.Text("The run"), table.Cell{}, table.Cell{}, table.Cell{}, table.Seconds(a.measured), table.Cell{})
	row("Replayed with the fit", a.replay.Network.Latency, a.replay.Network.Bandwidth(), 1, a.Modelled)
	row("Predicted", a.machine.Latency, a.machine.Bandwidth, a.machine.Speed, a.Predicted)
	for column, given := range []bool{a.machine.Latency.Known, a.machine.Bandwidth.Known} {
		if !given {
			t.Rows[len(t.Rows)-1][1+column] = table.Text("as measured")
		}
	}
	verdict := fmt.Sprintf("Predicted runtime: %s; the run took %s.", number.Seconds(a.Predicted), number.Seconds(a.measured))
	_, err := io.WriteString(w, table.Document(verdict, []table.Table{t, view.UnmodelledCalls(a.replay).Show(len(a.replay.Unmodelled))}, a.notes))
	return err
}

// WriteJSON writes the answer for scripts, in seconds and bytes per second. A network figure that costs nothing is null.
func (a *Answer) WriteJSON(w io.Writer) error {
	network := func(latency, bandwidth profile.Value) map[string]any {
		figures := map[string]any{}
		for key, value := range map[string]profile.Value{"latency": latency, "bandwidth": bandwidth} {
			if figures[key] = nil; value.Known && !math.IsInf(value.Number, 0) {
				figures[key] = value.Number
			}
		}
		return figures
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string]any{
		"json_version": 1, "wallclock": a.measured, "modelled_seconds": a.Modelled, "model_error": a.modelError(),
		"predicted_seconds": a.Predicted, "least_seconds": a.Least, "cpu": a.machine.Speed, "network": network(a.target()),
		"measured_network": network(a.replay.Network.Latency, a.replay.Network.Bandwidth()), "warnings": a.notes,
	})
}
