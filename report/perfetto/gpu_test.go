package perfetto

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/record/journal"
	"goipm/report/analysis"
	"goipm/report/profile"
	tt "goipm/report/replay/trace/tracetest"
)

func TestEachStreamHasATrackOnWhichNothingOverlaps(t *testing.T) {
	job := tt.New(2, 10)
	job[0].Call("MPI_Barrier", 1, 2, tt.Joins(1, -1, 0, 0))
	job[1].Call("MPI_Barrier", 1, 2, tt.Joins(1, -1, 0, 0))
	job[1].OnGPU(3, 6, journal.GPUEvent{Kind: journal.GPUKernel, Name: "_Z5relaxPf", Device: 1, Stream: 7})
	job[1].OnGPU(4, 5, journal.GPUEvent{Kind: journal.GPUKernel, Name: "\"odd\"\n", Device: 1, Stream: 7})
	job[1].OnGPU(6, 12, journal.GPUEvent{Kind: journal.GPUToHost, Bytes: 64, Device: 1, Stream: 7})
	job[1].OnGPU(3, 7, journal.GPUEvent{Kind: journal.GPUWait, Name: "cudaDeviceSynchronize"})
	folder, summary := job.Write(t)
	var devices Devices
	devices.Add(&profile.Rank{Rank: 1, GPUs: &profile.GPUs{Devices: []profile.Device{{Index: 0}, {Index: 3}}}})
	var out bytes.Buffer
	if err := devices.Write(&out, &analysis.Report{Summary: summary, Journal: folder}); err != nil {
		t.Fatal(err)
	}
	var file struct {
		TraceEvents []struct {
			Name, Cat string
			Pid, Tid  int
			TS, Dur   float64
			Args      map[string]any
		}
	}
	if err := json.Unmarshal(out.Bytes(), &file); err != nil {
		t.Fatalf("%v in %s", err, &out)
	}
	threads := map[int]any{}
	var got []string
	var tracks []int
	for _, e := range file.TraceEvents {
		if e.Name == "thread_name" {
			if threads[e.Tid] != nil {
				t.Errorf("%v and %v are one track", threads[e.Tid], e.Args["name"])
			}
			threads[e.Tid] = e.Args["name"]
		} else if slices.Contains([]string{"kernel", "copy", "gpu_wait"}, e.Cat) {
			got, tracks = append(got, fmt.Sprintf("rank %d, %s: %s %.0f+%.0f %v", e.Pid-1, threads[e.Tid], e.Name, e.TS/1e6, e.Dur/1e6, e.Args)), append(tracks, e.Tid)
		}
	}
	if diff := cmp.Diff([]string{
		"rank 1, GPU 3, stream 7: relax 3+3 map[]",
		"rank 1, GPU 3, stream 7: \"odd\"\n 4+1 map[]",
		"rank 1, GPU 3, stream 7: copy to host 6+4 map[bytes:64]",
		"rank 1, GPU calls of main thread: cudaDeviceSynchronize 3+4 map[]",
	}, got); diff != "" {
		t.Fatal(diff)
	}
	if tracks[0] == tracks[1] || tracks[0] != tracks[2] {
		t.Errorf("the slices lie on the tracks %v", tracks)
	}
}
