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
	answer, err := askAbout(t, job, machine)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func askAbout(t *testing.T, job tt.Job, machine Machine) (*Answer, error) {
	t.Helper()
	folder, summary := job.Write(t)
	replayed, err := replay.Run(folder, summary)
	if err != nil {
		t.Fatal(err)
	}
	return Ask(&analysis.Report{Summary: summary, Journal: folder, Replay: replayed}, machine)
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

// messages is a run of 100 messages and nothing else. They take 1 ms, and every tenth takes a pause more.
func messages(bytes uint64, pause float64) tt.Job {
	job, now, before := tt.New(2, 0.1+10*pause), 0.0, 0.0
	for i := range 100 {
		end := now + 1e-3
		if i%10 == 0 {
			end += pause
		}
		job[i%2].Call("MPI_Send", now, now, tt.Sends(1-i%2, 0, bytes, 0))
		job[1-i%2].Call("MPI_Recv", before, end, tt.Receives(i%2, 0, bytes))
		before, now = now, end
	}
	return job
}

func TestAPredictionThatTheRunDoesNotSupportIsRefused(t *testing.T) {
	known := profile.Measured
	for name, test := range map[string]struct {
		job     tt.Job
		machine Machine
		want    string
	}{
		"a bandwidth from small messages": {messages(8, 0), Machine{Bandwidth: known(1e9)}, "too few large messages"},
		"a bandwidth from medium ones":    {messages(16<<10, 0), Machine{Bandwidth: known(1e9)}, "give --latency too"},
		"a latency from large ones":       {messages(1<<20, 0), Machine{Latency: known(1e-6)}, "give --bandwidth too"},
		"a gain from pauses":              {messages(8, 0.1), Machine{Latency: known(0.5e-3)}, "1.05 s if that time stays"},
		"a gain from an unknown network":  {messages(16<<10, 0), Machine{Latency: known(1e-6), Bandwidth: known(1e9)}, "neither latency nor bandwidth"},
	} {
		test.machine.Speed = 1
		if _, err := askAbout(t, test.job, test.machine); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestASlowerNetworkNeverBeatsARunThatWasDisturbed(t *testing.T) {
	answer, err := askAbout(t, messages(8, 0.1), Machine{Latency: profile.Measured(2e-3), Bandwidth: profile.Measured(1e12), Speed: 1})
	if err != nil || math.Abs(float64(answer.Predicted)-1.2) > 1e-6 {
		t.Errorf("got %+v, %v; want the run's 1.1 s and 1 ms more for each message", answer, err)
	}
}
