package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"goipm/internal/golden"
	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/load"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// render writes ranks of profiletest.Stencil. The conclusions are set by hand,
// so that a better diagnosis changes no golden file.
func render(t *testing.T, name string, full bool, ranks ...*profile.Rank) string {
	t.Helper()
	format, err := Find(name, full)
	if err != nil {
		t.Fatal(err)
	}
	traffic := &profile.Traffic{}
	for _, r := range ranks {
		if traffic.Add(r); format.Visit != nil {
			format.Visit(r)
		}
	}
	s := profiletest.Summarise(ranks...)
	s.Job.Start, s.Job.End = s.Job.Start.UTC(), s.Job.End.UTC()
	report := &analysis.Report{
		Summary: s, POP: pop.Compute(s, profile.Estimated(9)), Traffic: traffic, LogPath: "app.ipm.xml",
		Findings: []findings.Finding{{
			Kind: "load_imbalance", Title: "Load imbalance", Phrase: "load imbalance", Severity: 0.1, Ranks: profile.RanksOf(1),
			Site: s.SitesByTime()[0].Site, Call: "MPI_Allreduce", Evidence: "Rank 1 computed for 8 s, and the average rank for 7 s.",
			Advice: "Move work from rank 1 to the others, or let the ranks take their work from a queue that they share.",
		}},
	}
	var out strings.Builder
	if err := format.Write(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func pair() []*profile.Rank {
	ranks := []*profile.Rank{profiletest.Stencil(0, 2), profiletest.Stencil(1, 2)}
	ranks[1].Warnings = []string{"the table was full"}
	return ranks
}

func TestFormatsMatchTheirGoldenFiles(t *testing.T) {
	// The verdict's wording is not the format's.
	without := func(text, from, to string) string {
		before, rest, _ := strings.Cut(text, from)
		_, after, _ := strings.Cut(rest, to)
		return before + from + to + after
	}
	golden.Equal(t, "terse.txt", without(render(t, "text", false, pair()...), "#\n"+strings.Repeat("#", 67)+"\n", "#\n# POP"))
	full := render(t, "text", true, pair()...)
	golden.Equal(t, "full.txt", full[:strings.LastIndex(full[:strings.Index(full, "# POP")], "##\n")+3])
	golden.Equal(t, "report.cube", render(t, "cube", false, pair()...))
}

func TestWhatWasNotMeasuredIsNeverAFigure(t *testing.T) {
	r := profiletest.Stencil(0, 1)
	r.MPIOff, r.Unfinished, r.PeakMemory = true, true, 0
	text := render(t, "text", false, r)
	for _, want := range []string{"%comm     : not measured", "mem [GB]  : unmeasured ", "gflop/sec : not measured", "# MPI       :  not measured"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	r.MPIOff, r.Entries = false, nil
	r.Regions[1].Calls[0].Bytes = profile.Unknown
	s := profiletest.Summarise(r)
	var out bytes.Buffer
	format, _ := Find("JSON", false)
	if err := format.Write(&out, analysis.Analyse(s, nil)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"transfer": null`, `"traffic": null`, `"bytes":null,"sent":0`, `"peak_memory":null`, `"user":null,"system":null`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in the JSON", want)
		}
	}
}

func TestUsersTextStaysTextInEveryFormat(t *testing.T) {
	const text = "=cmd|<b>\"&\x1b[2J\n# forged"
	r := profiletest.Stencil(0, 1)
	r.Job.Command, r.Job.ID, r.Host, r.Regions[1].Name, r.Sites[4].Source.Function, r.Warnings = text, text, text, text, text, []string{text}
	if banner := render(t, "text", true, r); strings.Contains(banner, "\x1b") || strings.Contains(banner, "\n# forged") {
		t.Errorf("the banner is\n%s", banner)
	}
	rows, err := csv.NewReader(strings.NewReader(render(t, "csv", false, r))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		for _, cell := range row {
			if strings.HasPrefix(cell, "=") || strings.ContainsAny(cell, "\x1b\n") {
				t.Errorf("a cell is %q", cell)
			}
		}
	}
	if err := xml.Unmarshal([]byte(render(t, "cube", false, r)), new(struct{})); err != nil {
		t.Error(err)
	}
}

func TestCubeTimesAddUpToEachRanksWallTime(t *testing.T) {
	ranks := []*profile.Rank{profiletest.Stencil(0, 200), profiletest.Stencil(1, 200), profiletest.Stencil(2, 200)}
	ranks[1].Host, ranks[1].Wall = "other", 11 // so that rank 2 comes second
	ranks[2].Regions[1].Wall = profile.Unknown
	var file struct {
		Ranks  []int `xml:"system>machine>node>process>rank"`
		Matrix []struct {
			Rows []string `xml:"row"`
		} `xml:"severity>matrix"`
	}
	if err := xml.Unmarshal([]byte(render(t, "cube", false, ranks...)), &file); err != nil {
		t.Fatal(err)
	}
	var sums [3]float64
	for _, row := range file.Matrix[0].Rows {
		for column, word := range strings.Fields(row) {
			x, _ := strconv.ParseFloat(word, 64)
			sums[file.Ranks[column]] += x
		}
	}
	if sums != [3]float64{10, 11, 10} {
		t.Errorf("times sum to %v", sums)
	}
}

func TestNamesOfFiles(t *testing.T) {
	for path, want := range map[string]string{"": "html", "a.JSON": "json", "a.perfetto.json": "perfetto", "a.csv": "csv", "report": "html"} {
		if got := Implied(path); got != want {
			t.Errorf("%q implies %s, want %s", path, got, want)
		}
	}
	for _, log := range []string{"d/a.b.ipm.xml", "d/a.b.ipm.xml.gz", "d/a.b.xml", "d/a.b"} {
		if got := All(false)[0].Path(log); got != "d/a.b.ipm.html" {
			t.Errorf("the report of %s is %s", log, got)
		}
	}
}

// expectReportOrOneLine goes all the way, since a value that the reader lets through does its harm in a report.
func expectReportOrOneLine(t *testing.T, log []byte) {
	formats := All(true)
	report, err := load.Report([]string{load.Stdin}, load.Options{Stdin: bytes.NewReader(log), Traffic: true, Visit: func(r *profile.Rank) {
		for _, format := range formats {
			if format.Visit != nil {
				format.Visit(r)
			}
		}
	}})
	if err != nil {
		if !strings.HasPrefix(err.Error(), "stdin: ") || strings.ContainsAny(err.Error(), "\n\r\x1b") {
			t.Fatalf("the error is %q", err)
		}
		return
	}
	for key, value := range report.POP.Multiplicative {
		if inRange := value.Number >= 0 && value.Number <= 1; !inRange {
			t.Errorf("%s is %v", key, value)
		}
	}
	for _, format := range formats {
		// The others need samples, a trace or a flow record, and may say that there are none.
		if err := format.Write(io.Discard, report); err != nil && (format.Warns || format.Name == "cube") {
			t.Errorf("%s: %v", format.Name, err)
		}
	}
}

func TestAnyNumbersInALogGiveAReportOrOneLine(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	numbers := regexp.MustCompile(`[" >][0-9][0-9.e-]*`)
	odd := strings.Fields("0 1 2 -1 -7 255 65536 4000000 9223372036854775807 -9223372036854775808 1e30 -1e30 1e300 1e-320 nan inf")
	for range 60 {
		log := []byte("<ipm_job_profile>")
		for _, r := range pair() {
			profiletest.FillRecords(r, func() int { return random.IntN(4) })
			log = xmllog.AppendRank(log, r, false)
		}
		rarity := 2 << random.IntN(6)
		expectReportOrOneLine(t, numbers.ReplaceAllFunc(log, func(match []byte) []byte {
			if random.IntN(rarity) > 0 {
				return match
			}
			return append([]byte{match[0]}, odd[random.IntN(len(odd))]...)
		}))
	}
}

func FuzzAnyLogGivesAReportOrOneLine(f *testing.F) {
	samples, _ := filepath.Glob("../xmllog/testdata/*.xml")
	for _, path := range samples {
		sample, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(sample)
	}
	f.Fuzz(expectReportOrOneLine)
}
