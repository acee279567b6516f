package perfetto

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/record/journal"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay/trace"
	tt "goipm/report/replay/trace/tracetest"
)

func TestTheTimelineHasRanksThreadsRegionsAndArrows(t *testing.T) {
	job := tt.New(2, 10)
	job[0].About.Regions = append(job[0].About.Regions, journal.Region{Name: "\"solve\"\n"}, journal.Region{Name: "halo", Parent: 1})
	job[0].Enter(1, 0.5)
	job[0].Enter(2, 1)
	job[0].At(3).Call("MPI_Recv", 1, 6, tt.Receives(1, 7, 8))
	job[0].Enter(1, 7)
	job[1].Spawn().Call("MPI_Send", 4, 5, tt.Sends(0, 7, 8, 0))
	for i := range 3 {
		job[1].Call("MPI_Iprobe", float64(i), float64(i+1), tt.FindsNothing())
	}
	folder, summary := job.Write(t)
	var out bytes.Buffer
	if err := Write(&out, &analysis.Report{Summary: summary, Journal: folder}); err != nil {
		t.Fatal(err)
	}
	var file struct {
		TraceEvents []struct {
			Ph, Name     string
			Pid, Tid, ID int
			TS, Dur      float64
			Args         map[string]any
		}
	}
	if err := json.Unmarshal(out.Bytes(), &file); err != nil {
		t.Fatalf("%v in %s", err, &out)
	}
	processes, threads := map[int]any{}, map[int]any{}
	var got []string
	for _, e := range file.TraceEvents {
		switch {
		case e.Name == "process_name":
			processes[e.Pid] = e.Args["name"]
		case e.Name == "thread_name":
			threads[e.Tid] = e.Args["name"]
		case e.Ph != "M":
			got = append(got, fmt.Sprintf("%s, %s: %s%d %s %.1f+%.1f %v", processes[e.Pid], threads[e.Tid], e.Ph, e.ID, e.Name, e.TS/1e6, e.Dur/1e6, e.Args))
		}
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{
		"rank 0 on node, main thread: X0 MPI_Recv 1.0+5.0 map[bytes:8 peer:1 site:solve app.c:3 tag:7]",
		"rank 0 on node, main thread: X0 late sender 1.0+3.0 map[waiting for rank:1]",
		"rank 0 on node, main thread: f1 message 6.0+0.0 map[bytes:8]",
		"rank 0 on node, regions of main thread: X0 \"solve\"\n 0.5+9.5 map[]",
		"rank 0 on node, regions of main thread: X0 halo 1.0+6.0 map[]",
		"rank 0 on node, regions of main thread: X0 profiled time 0.0+10.0 map[]",
		"rank 1 on node, main thread: X0 MPI_Iprobe 0.0+3.0 map[empty polls:3 site:solve app.c]",
		"rank 1 on node, regions of main thread: X0 profiled time 0.0+10.0 map[]",
		"rank 1 on node, thread 1: X0 MPI_Send 4.0+1.0 map[bytes:8 peer:0 site:solve app.c tag:7]",
		"rank 1 on node, thread 1: s1 message 4.0+0.0 map[bytes:8]",
	}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestARunWithoutATraceIsRefused(t *testing.T) {
	var out bytes.Buffer
	if err := Write(&out, &analysis.Report{Summary: &profile.Summary{}}); !errors.Is(err, trace.ErrNone) || out.Len() > 0 {
		t.Errorf("got %v and %q", err, &out)
	}
}
