package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	pb "github.com/google/pprof/profile"

	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/load"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

func csvRows(t *testing.T, r *analysis.Report) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(written(t, "csv", r))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// words returns what a page says, without its markup and its scripts.
func words(page string) string {
	page = regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>`).ReplaceAllString(page, "")
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " "))), " ")
}

func TestEveryFigureOfTheViewIsInTheCSVAndTheJSON(t *testing.T) {
	r := fullReport()
	rows, document := csvRows(t, r), written(t, "json", r)
	for _, table := range view.New(r).Tables() {
		if table.Absent != "" {
			t.Errorf("fullReport should have the table %s, but %s", table.Key, table.Absent)
		}
		for _, column := range table.Keyed() {
			if table.Len == 0 || column.Label || column.At(0).String() == "" {
				continue
			}
			if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == table.Key && row[3] == column.Key }) {
				t.Errorf("the CSV lacks %s of %s", column.Key, table.Key)
			}
			// A list of sentences has no keys.
			if column.Key != "note" && column.Key != "warning" && !strings.Contains(document, column.Key+`":`) {
				t.Errorf("the JSON lacks %s of %s", column.Key, table.Key)
			}
		}
	}
}

func TestEveryTitledColumnOfTheViewIsOnThePage(t *testing.T) {
	r := fullReport()
	r.Summary.Rows[1].Host = "another"
	r.Summary.Pending = append(r.Summary.Pending, r.Summary.Pending[0])
	text := words(written(t, "html", r))
	// The page has these as cards, as charts or in other tables.
	otherwise := []string{"pop", "gpu_pop", "findings", "time_by_kind", "openmp_threads", "openmp_threads_before_init"}
	for _, table := range view.New(r).Tables() {
		for _, column := range table.Titled() {
			if !slices.Contains(otherwise, table.Key) && table.Len > 0 && column.At(0).Show().Text != "" && !strings.Contains(text, strings.TrimSpace(column.Title)) {
				t.Errorf("the page lacks %q of %s", column.Title, table.Key)
			}
		}
	}
}

func TestNoKeyOfTheJSONIsWrittenTwice(t *testing.T) {
	var keys []string
	for _, match := range regexp.MustCompile(`(?m)^  "(\w+)":`).FindAllStringSubmatch(written(t, "json", fullReport()), -1) {
		if slices.Contains(keys, match[1]) {
			t.Errorf("%s is written twice", match[1])
		}
		keys = append(keys, match[1])
	}
}

// failedOnRank1 reads the log of fullRanks, on the second of which a module has failed, and returns it in each format.
func failedOnRank1(t *testing.T, module string) func(format string) string {
	t.Helper()
	ranks := fullRanks()
	ranks[0].Pending, ranks[1].Failed = nil, []string{module}
	log := xmllog.AppendHeader(nil, &ranks[0].Job)
	for _, r := range ranks {
		log = xmllog.AppendRank(log, r, false)
	}
	log = xmllog.AppendFooter(log, nil)
	return func(name string) string {
		format, _ := Find(name, true)
		r, err := load.Report([]string{load.Stdin}, load.Options{Stdin: bytes.NewReader(log), Traffic: true, Visit: format.Visit})
		var out strings.Builder
		if err == nil {
			err = format.Write(&out, r)
		}
		if err != nil {
			return err.Error()
		}
		return out.String()
	}
}

func TestAFailedModuleReadsNotMeasuredInEveryFormat(t *testing.T) {
	for module, c := range map[string]struct {
		tables string // of the CSV, which must have no figure
		null   string // keys of the JSON
		banner string
		cube   string // the metric that is left out
	}{
		"mpi":      {"pop sites sizes traffic waits clusters time_by_kind", "sites sizes traffic waits deficiency", "%comm : not measured", "mpi"},
		"openmp":   {"openmp openmp_regions openmp_threads", "openmp openmp_runtime", "OMP : not measured", ""},
		"posixio":  {"io files io_sizes region_io", "io", "%i/o : not measured", "file_io"},
		"counters": {"counters computation region_counters region_computation", "gflops computation", "gflop/sec : not measured", "counter_cycles"},
		"sampler":  {"samples functions region_functions", "samples", "Hot functions # not measured", ""},
		"self":     {"self", "self", "per rank # not measured", ""},
		"gpu":      {"gpu gpu_pop gpu_devices gpu_kernels gpu_copies gpu_waits", "gpu", "Devices: not measured", ""},
		"trace":    {"replay replay_sites critical_path", "replay", "Replay of the trace # not measured", ""},
	} {
		t.Run(module, func(t *testing.T) {
			as, reason := failedOnRank1(t, module), "the "+module+" module failed on rank 1"
			rows, _ := csv.NewReader(strings.NewReader(as("csv"))).ReadAll()
			for table := range strings.FieldsSeq(c.tables) {
				if i := slices.IndexFunc(rows, func(row []string) bool { return row[0] == table && row[4] != "" }); i >= 0 {
					t.Errorf("the CSV has %q", rows[i])
				}
				if !slices.ContainsFunc(rows, func(row []string) bool {
					return (row[0] == table || row[2] == table) && strings.HasSuffix(row[5], reason)
				}) {
					t.Errorf("the CSV does not say why it lacks %s", table)
				}
			}
			var document map[string]json.RawMessage
			if err := json.Unmarshal([]byte(as("json")), &document); err != nil {
				t.Fatal(err)
			}
			for key := range strings.FieldsSeq(c.null) {
				if string(document[key]) != "null" {
					t.Errorf("the JSON has %s: %s", key, document[key])
				}
			}
			for format, want := range map[string][2]string{
				"json": {string(document["not_measured"]), reason},
				"html": {words(as("html")), "not measured. " + reason},
				"text": {strings.Join(strings.Fields(as("text")), " "), c.banner},
			} {
				if !strings.Contains(want[0], want[1]) {
					t.Errorf("%s lacks %q", format, want[1])
				}
			}
			metric := "<uniq_name>" + c.cube + "</uniq_name>"
			if c.cube != "" && (strings.Contains(as("cube"), metric) || !strings.Contains(failedOnRank1(t, "self")("cube"), metric)) {
				t.Errorf("the CUBE file has %s in spite of the failure, or lacks it without", c.cube)
			}
		})
	}
}

func TestAFailedMPIModuleLeavesTheOtherRanksTheirOwnFigures(t *testing.T) {
	as := failedOnRank1(t, "mpi")
	for _, want := range []string{"ranks,,0,mpi,4,\n", "ranks,,1,mpi,,not measured: the mpi module failed on this rank\n", "calls,,write,count,8,\n"} {
		if !strings.Contains(as("csv"), want) {
			t.Errorf("the CSV lacks %q", want)
		}
	}
	for _, format := range []string{"csv", "json", "text", "html"} {
		if strings.Contains(as(format), "MPI_Allreduce") {
			t.Errorf("%s has rank 0's calls for the job's", format)
		}
	}
	parsed, err := pb.ParseData([]byte(as("pprof")))
	if err != nil || strings.Contains(parsed.String(), "MPI_Allreduce") {
		t.Errorf("pprof has rank 0's calls for the job's, or %v", err)
	}
	for _, format := range []string{"perfetto", "dot"} {
		if got := failedOnRank1(t, "trace")(format); got != "the trace module failed on rank 1" {
			t.Errorf("%s gives %.100q", format, got)
		}
	}
}

// Useful is what lies outside MPI, so it is not known where the time in MPI is not.
func TestNothingReadsAsUsefulWithoutTheMPIModule(t *testing.T) {
	for name, lose := range map[string]func(*profile.Rank){
		"off":    func(r *profile.Rank) { r.MPIOff = true },
		"failed": func(r *profile.Rank) { r.Failed = []string{profile.ModuleMPI} },
	} {
		ranks := fullRanks()
		lose(ranks[1])
		s := profiletest.Summarise(ranks[0])
		s.Merge(profiletest.Summarise(ranks[1]))
		r := analysis.Analyse(s, nil)
		rows, _ := csv.NewReader(strings.NewReader(written(t, "csv", r))).ReadAll()
		for figure, measured := range map[string]bool{
			"counters useful": false, "region_counters useful": false, "computation ipc": false, "region_computation share": false,
			"openmp_regions useful": false, "openmp_regions serial_before": false, "openmp_threads useful": false,
			"counters total": true, "openmp_regions idle": true,
		} {
			of := slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return row[0]+" "+row[3] != figure })
			if len(of) == 0 || slices.ContainsFunc(of, func(row []string) bool { return row[4] != "" }) != measured {
				t.Errorf("%s: %s has the rows %q", name, figure, of)
			}
		}
		if want := "not measured: without the mpi module"; !strings.Contains(written(t, "text", r), want) {
			t.Errorf("%s: the banner lacks %q", name, want)
		}
		if strings.Contains(written(t, "html", r), "Threads of ") {
			t.Errorf("%s: the page draws the threads' time without its useful part", name)
		}
	}
}

func TestARunWithAPartialTraceIsNotToldToTrace(t *testing.T) {
	r := fullReport()
	r.POP = pop.Compute(r.Summary, r.Split.Ideal)
	if caption := view.New(r).Efficiencies().Caption; !strings.Contains(caption, "a trace of the whole run gives it exactly") {
		t.Errorf("the caption is %q", caption)
	}
}

func TestRanksKeepTheirCallsWhereOthersSwitchedTheModuleOff(t *testing.T) {
	on, off := profiletest.Rank(0, 2, 10), profiletest.Rank(1, 2, 10)
	profiletest.Record(on, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Count: 7, Time: 1})
	off.MPIOff = true
	r := analysis.Analyse(profiletest.Summarise(on, off), nil)
	for _, want := range []string{"calls,,MPI_Barrier,count,7,", "This lacks the calls of rank 1,", "pop,,parallel,additive,,not measured"} {
		if !strings.Contains(written(t, "csv", r), want) {
			t.Errorf("the CSV lacks %q", want)
		}
	}
	for _, format := range []string{"json", "html"} {
		if !strings.Contains(written(t, format, r), "This lacks the calls of rank 1,") {
			t.Errorf("%s has no warning", format)
		}
	}
}

// Rank 1 ends after 5 of the job's 10 seconds, so 13 of the 20 are outside MPI.
func TestTheVerdictAndTheTimeAgreeWhereRanksEndApart(t *testing.T) {
	ranks := []*profile.Rank{profiletest.Rank(0, 2, 10), profiletest.Rank(1, 2, 5)}
	for _, r := range ranks {
		r.Unseen = "threads ran"
		profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Count: 1, Time: 1})
	}
	text := words(written(t, "html", analysis.Analyse(profiletest.Summarise(ranks...), nil)))
	for _, want := range []string{"65% of its time outside MPI", "Computation 65.0%", "MPI 10.0%", "Ended early 25.0%", "MPI_Barrier 2.00 s 10.0%"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

// Of 64 ranks every fourth has more work, and the higher its number, the more.
func TestAListThatIsCutShortHasTheWorstRanks(t *testing.T) {
	var ranks []*profile.Rank
	for rank := range 64 {
		r, wait := profiletest.Rank(rank, 64, 10), profile.Seconds(6)
		if rank%4 == 0 {
			wait = profile.Seconds(60-rank) / 200
		}
		profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Peer: profile.NoPeer, Flow: profile.Contributes, Count: 1, Time: wait, Before: 10 - wait})
		ranks = append(ranks, r)
	}
	r := analysis.Analyse(profiletest.Summarise(ranks...), nil)
	const worst = "60, 56, 52, 48, 44, 40, 36, 32 and 8 more"
	page := words(written(t, "html", r))
	for _, want := range []string{"load imbalance (ranks " + worst, "Caused by ranks " + worst, "Move work from ranks " + worst, "Idle threads " + worst} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if want := "ranks: " + worst; !strings.Contains(written(t, "text", r), want) {
		t.Errorf("the banner lacks %q", want)
	}
}

func TestNoFigureForPeopleHasAnExponent(t *testing.T) {
	r := profiletest.Counted()
	r.Wall, r.Counters.Counted, r.Counters.Missed, r.Counters.Late = 1e-5, 0.001, 10, 4e-5
	report := analysis.Analyse(profiletest.Summarise(r), nil)
	for _, text := range []string{written(t, "text", report), words(written(t, "html", report))} {
		if found := regexp.MustCompile(`.{0,30}\de[+-]\d.{0,30}`).FindString(text); found != "" {
			t.Errorf("there is %q", found)
		}
	}
}
