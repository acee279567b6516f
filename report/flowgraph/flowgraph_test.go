package flowgraph

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/report/analysis"
	tt "goipm/report/replay/trace/tracetest"
)

func drawn(t *testing.T, job tt.Job) string {
	t.Helper()
	folder, summary := job.Write(t)
	var out strings.Builder
	if err := Write(&out, &analysis.Report{Summary: summary, Journal: folder}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLoopsAreNestedBoxesAndStepsAreCounted(t *testing.T) {
	job := tt.New(2, 1)
	for _, thread := range job {
		call := func(name string) { thread.Call(name, 0, 0, tt.Joins(tt.World, event.NoPeer, 0, 0)) }
		call("MPI_Bcast")
		for range 5 {
			call("MPI_Barrier")
			for range 3 {
				call("MPI_Scatter")
				call("MPI_Gather")
			}
			call("MPI_Allreduce")
		}
		for range 7 {
			call("MPI_Reduce")
		}
	}
	text := drawn(t, job)
	outline := strings.Join(regexp.MustCompile(`loop: [^"]*|MPI_\w+|}`).FindAllString(text, -1), "; ")
	if want := "MPI_Bcast; loop: 5 iterations on average, entered 2 times; MPI_Barrier; MPI_Allreduce; " +
		"loop: 3 iterations on average, entered 10 times; MPI_Scatter; MPI_Gather; }; }; " +
		"loop: 7 iterations on average, entered 2 times; MPI_Reduce; }; }"; outline != want {
		t.Errorf("got  %s\nwant %s", outline, want)
	}
	names, steps := map[string]string{}, map[string]string{}
	for _, node := range regexp.MustCompile(`(?m)^ *(n\d+) \[label="(?:MPI_)?(\w+)`).FindAllStringSubmatch(text, -1) {
		names[node[1]] = node[2]
	}
	for _, edge := range regexp.MustCompile(`(n\d+) -> (n\d+) \[label="(\d+).*?( style=dashed)?\]`).FindAllStringSubmatch(text, -1) {
		steps[names[edge[1]]+" "+names[edge[2]]] = edge[3] + edge[4]
	}
	if diff := cmp.Diff(map[string]string{
		"start Bcast": "2", "Bcast Barrier": "2", "Barrier Scatter": "10", "Scatter Gather": "30", "Gather Scatter": "20 style=dashed",
		"Gather Allreduce": "10", "Allreduce Barrier": "8 style=dashed", "Allreduce Reduce": "2", "Reduce Reduce": "12 style=dashed", "Reduce end": "2",
	}, steps); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestARegionsNameStaysText(t *testing.T) {
	job := tt.New(2, 1)
	job[1].About.Regions = append(job[1].About.Regions, journal.Region{Name: `"];\N&lt;`})
	job[1].Enter(1, 0)
	job[1].Call("MPI_Type_commit", 0, 1)
	if text, want := drawn(t, job), `\nin \"];\\N&amp;lt;\n1 call, 1.00 s\nrank 1"`; !strings.Contains(text, want) {
		t.Errorf("there is no %s in\n%s", want, text)
	}
}
