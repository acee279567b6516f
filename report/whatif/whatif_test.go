package whatif

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	tt "goipm/report/replay/trace/tracetest"
)

// ask is about a run of 6 s of computing and a message of 2 GB that took 4 s.
func ask(t *testing.T, machine Machine) *Answer {
	t.Helper()
	job := tt.New(2, 10)
	job[0].Call("MPI_Send", 6, 10, tt.Sends(1, 0, 2e9, 0))
	job[1].Call("MPI_Recv", 6, 10, tt.Receives(0, 0, 2e9))
	folder, summary := job.Write(t)
	replayed, err := replay.Run(folder, summary)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := Ask(&analysis.Report{Summary: summary, Journal: folder, Replay: replayed}, machine)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestTheTextSetsThePredictionBesideTheRun(t *testing.T) {
	var out strings.Builder
	if err := ask(t, Machine{Bandwidth: profile.Measured(2e9), Speed: 2}).WriteText(&out); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"Predicted runtime: 4.00 s; the run took 10.0 s.", "fit not measured ~500 MB/s 1x 10.0 s", "as measured 2.00 GB/s 2x 4.00 s -60.0%",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("there is no %q in\n%s", want, &out)
		}
	}
}

func TestAnUnlimitedBandwidthIsValidJSON(t *testing.T) {
	var out strings.Builder
	if err := ask(t, Machine{Latency: profile.Measured(1), Bandwidth: profile.Measured(math.Inf(1)), Speed: 1}).WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Predicted float64 `json:"predicted_seconds"`
		Network   struct{ Bandwidth *float64 }
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || math.Abs(got.Predicted-7) > 1e-6 || got.Network.Bandwidth != nil {
		t.Errorf("%v in %s", err, &out)
	}
}

func TestALatencyThatWasNotMeasuredIsNotSilentlyReplaced(t *testing.T) {
	if notes := ask(t, Machine{Latency: profile.Measured(1e-6), Speed: 1}).notes; len(notes) != 1 || !strings.Contains(notes[0], "give both") {
		t.Errorf("got %q", notes)
	}
}
