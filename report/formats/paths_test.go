package formats

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	pb "github.com/google/pprof/profile"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func wrapped() *analysis.Report {
	return analysis.Analyse(profiletest.Summarise(profiletest.Wrapped(0), profiletest.Wrapped(1)), nil)
}

func TestReportsLeadWithTheCallerAboveTheWrappers(t *testing.T) {
	const caller = "residual -> global_sum (app.c:30)"
	r := wrapped()
	var document struct {
		Verdict  string
		Findings []struct{ Site, Caller, Where string }
		Callers  []struct {
			Caller string
			Wait   float64
		}
	}
	if err := json.Unmarshal([]byte(written(t, "json", r)), &document); err != nil {
		t.Fatal(err)
	}
	if f := document.Findings[0]; f.Site != "reduce app.c:10" || f.Caller != caller || f.Where != "MPI_Allreduce at "+caller {
		t.Errorf("the finding lies at %+v", f)
	}
	if first := document.Callers[0]; first.Caller != caller || first.Wait < 3.9 || first.Wait > 4.2 {
		t.Errorf("the first caller is %+v, want 4 s of waiting", first)
	}
	for format, text := range map[string]string{
		"verdict": document.Verdict, "text": written(t, "text", r), "csv": written(t, "csv", r), "html": words(written(t, "html", r)),
	} {
		if !strings.Contains(text, "residual -> global_sum") {
			t.Errorf("%s lacks the caller", format)
		}
	}
}

func TestEveryFormatWithPathsCountsTheSameCalls(t *testing.T) {
	want := map[string]int64{"main step residual global_sum reduce MPI_Allreduce": 200, "main step time_step global_sum reduce MPI_Allreduce": 20}
	r, got := wrapped(), map[string]map[string]int64{"json": {}, "pprof": {}, "cube": {}}

	var document struct {
		Paths []struct {
			Name   string
			Count  int64
			Frames []struct{ Function string }
		}
	}
	if err := json.Unmarshal([]byte(written(t, "json", r)), &document); err != nil {
		t.Fatal(err)
	}
	for _, path := range document.Paths {
		for _, frame := range path.Frames {
			path.Name = frame.Function + " " + path.Name
		}
		got["json"][path.Name] += path.Count
	}

	parsed, err := pb.ParseData([]byte(written(t, "pprof", r)))
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range parsed.Sample {
		name := ""
		for _, location := range sample.Location {
			name = location.Line[0].Function.Name + " " + name
		}
		got["pprof"][strings.TrimSpace(name)] += sample.Value[2]
	}

	format, _ := Find("cube", true)
	format.Visit(profiletest.Wrapped(0))
	format.Visit(profiletest.Wrapped(1))
	var out bytes.Buffer
	if err := format.Write(&out, r); err != nil {
		t.Fatal(err)
	}
	got["cube"] = visitsOfCube(t, out.Bytes())

	for format, counts := range got {
		if !reflect.DeepEqual(counts, want) {
			t.Errorf("%s has %v", format, counts)
		}
	}
}

// visitsOfCube returns the visits of each leaf, by the names from below the root.
func visitsOfCube(t *testing.T, text []byte) map[string]int64 {
	t.Helper()
	type node struct {
		ID       int    `xml:"id,attr"`
		Callee   int    `xml:"calleeId,attr"`
		Children []node `xml:"cnode"`
	}
	var file struct {
		Metrics  []string `xml:"metrics>metric>uniq_name"`
		Names    []string `xml:"program>region>name"`
		Root     node     `xml:"program>cnode"`
		Matrices []struct {
			Rows []struct {
				Node   int    `xml:"cnodeId,attr"`
				Values string `xml:",chardata"`
			} `xml:"row"`
		} `xml:"severity>matrix"`
	}
	if err := xml.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	paths, visits := map[int]string{}, map[string]int64{}
	var name func(node, string)
	name = func(parent node, path string) {
		for _, child := range parent.Children {
			paths[child.ID] = strings.TrimSpace(path + " " + file.Names[child.Callee])
			name(child, paths[child.ID])
		}
	}
	name(file.Root, "")
	for _, row := range file.Matrices[slices.Index(file.Metrics, "visits")].Rows {
		for word := range strings.FieldsSeq(row.Values) {
			if n, _ := strconv.ParseInt(word, 10, 64); row.Node != file.Root.ID {
				visits[paths[row.Node]] += n
			}
		}
	}
	return visits
}

func TestMergedPathsGetANoteAndNoWarning(t *testing.T) {
	merged := profiletest.Wrapped(1)
	merged.PathsMerged = true
	r := analysis.Analyse(profiletest.Summarise(profiletest.Wrapped(0), merged), nil)
	for _, format := range []string{"text", "html", "json"} {
		if !strings.Contains(written(t, format, r), "the calls along the paths") {
			t.Errorf("%s lacks the note", format)
		}
	}
	var document struct{ Warnings []string }
	if err := json.Unmarshal([]byte(written(t, "json", r)), &document); err != nil || len(document.Warnings) > 0 {
		t.Errorf("got the warnings %q: %v", document.Warnings, err)
	}
}

func TestEveryFormatTakesCallersInCirclesOrOutOfRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	index := func() int { return random.IntN(16) - 3 }
	for range 20 {
		ranks := []*profile.Rank{profiletest.Wrapped(0), profiletest.Wrapped(1)}
		for _, r := range ranks {
			for i := range r.Callers {
				r.Callers[i] = profile.Caller{Site: index(), Parent: index(), Cut: index() < 0}
			}
			r.Entries[0].Path = index()
			r.Samples = &profile.Samples{
				Stretches: []profile.Stretches{{Call: "MPI_Allreduce", Site: index(), Path: index(), Count: 1, Computing: 1}},
				Stacks:    []profile.Stack{{Sites: []int{1}, Stretch: 1, Count: 100, Time: 1}},
			}
			if err := r.Repair(); err != nil {
				t.Fatal(err)
			}
		}
		report := analysis.Analyse(profiletest.Summarise(ranks...), nil)
		for _, format := range All(true) {
			for _, r := range ranks {
				if format.Visit != nil {
					format.Visit(r)
				}
			}
			if err := format.Write(io.Discard, report); err != nil && !strings.Contains(err.Error(), "no trace") {
				t.Errorf("%s: %v", format.Name, err)
			}
		}
	}
}
