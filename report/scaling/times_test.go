package scaling_test

import (
	"math"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"goipm/report/scaling"
	"goipm/report/scaling/sheet"
)

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

const plain = "ranks,runtime,useful_mean\n16,1234.5,1200\n1024,30,15\n"

func TestOneTableHoweverItIsSaved(t *testing.T) {
	for name, text := range map[string]string{
		"plain":                  plain,
		"UTF-8 mark and CRLF":    "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16 with tabs":       utf16(strings.ReplaceAll(plain, ",", "\t"), unicode.LittleEndian, unicode.UseBOM),
		"big-endian UTF-16":      utf16(plain, unicode.BigEndian, unicode.UseBOM),
		"French in UTF-8":        strings.Repeat("# a remark\n", 200) + "Durées\nranks;runtime;useful\n16;1\u202f234,5;1\u00a0200\n1\u00a0024;30;15\n",
		"German":                 "sep=;\nMessung vom 1.2.2024;;\n;;\nRanks;Runtime (s);Useful avg;\n16;1.234,5;1.200;\n1.024;30;15;\n",
		"French in Windows-1252": "Dur\xe9es\nranks;runtime;useful\n16;1\xa0234,5;1\xa0200\n1\xa0024;30;15\n",
		"quoted thousands":       "MPI ranks,Wall time,Avg. compute time\n16,\"1,234.50\",\"1,200.00\"\n\"1,024\",30.00,15.00\n",
		"quoted decimal commas":  "np,time,useful\n16,\"1234,5\",1200\n1024,30,15\n",
		"Swiss":                  "procs;elapsed;useful\n16;1'234.5;1'200\n1'024;30;15\n",
		"aligned by hand":        "# my runs\n# np    time (s)  useful\n  16   1234.5   1200\n\n# a bigger one, 2 nodes\n1024  30   15\n",
		"Markdown":               "```\n| ranks | runtime | useful |\n|---|--:|---|\n| 16 | 1234.5 | 1200 |\n| 1024 | 30 | 15 |\n```\n",
		"units in the header":    "ranks,runtime [ms],useful_mean (min)\n16,1234500,20\n1024,3e4,0.25\n",
		"units in the values":    "ranks,runtime,useful\n16,20m34.500s,20 min\n1024,30 s,15000ms\n",
		"clock times":            "ranks,runtime,useful\n16,20:34.5,0:20:00\n1024,0-00:00:30,00:00:15\n",
		"MPI time":               "ranks,runtime,MPI time\n16,1234.5,34.5\n1024,30,15\n",
		"ranks and threads":      "ranks,threads,runtime,useful\n4,4,1234.5,1200\n128,8,30,15\n",
		"runs as columns":        "Study\nProcesses,16,1024\nRuntime,1234.5,30\nUseful (average),1200,15\n",
		"totals and a failure":   plain + "4096,n/a,\nTotal,1264.5,1215\nmeasured on 3 May\n",
	} {
		runs, _, err := scaling.ReadTimes(strings.NewReader(text), sheet.Unsure)
		if err != nil || len(runs) != 2 {
			t.Errorf("%s: %d runs, %v", name, len(runs), err)
			continue
		}
		for i, want := range [][3]float64{{16, 1234.5, 1200}, {1024, 30, 15}} {
			if got := runs[i].Totals; got.Cores != int(want[0]) || !near(got.Runtime.Number, want[1]) || !near(got.Useful.Number, want[0]*want[2]) {
				t.Errorf("%s: run %d is %+v, want %v", name, i, got, want)
			}
		}
	}
}

func TestBadTableNamesTheLineAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":           "it is empty",
		"PK\x03\x04": "save it as CSV",
		utf16(plain, unicode.BigEndian, unicode.IgnoreBOM): "save it as CSV in UTF-8",
		plain + strings.Repeat("1,1\n", 1e6):               "too large",
		plain + strings.Repeat(",", 4e6):                   "too large",
		"16,100\n32,55\n":                                  "needs a header",
		"ranks,runtime\n":                                  "no runs",
		"ranks;runtime\n2;1.234\n":                         `line 2: runtime "1.234" could be 1.234 or 1234; say which with --decimal`,
		"ranks\truntime\n2\t1,234\n":                       "could be 1234 or 1.234",
		"ranks,runtime\n2,12,5\n":                          "line 2 has 3 values under 2 headings",
		"ranks,runtime\n2,1:30\n":                          "could be hours or minutes",
		"ranks,runtime\n2,fast\n":                          `runtime "fast" is not a number`,
		"ranks,runtime\n2,3 weeks\n":                       "is not a time",
		"ranks,runtime\n2,-3\n":                            "is negative",
		"ranks,runtime\n2,1e999\n":                         "is not a number",
		"ranks,runtime\n2,0\n":                             "no runtime",
		"ranks,runtime\n2.5,3\n":                           "not a whole number",
		"ranks,runtime\nl6,3\n":                            "not a whole number",
		"ranks,runtime,useful\n\n4,10,36\n":                "line 3: useful_mean (36 s) cannot be more than runtime (10 s)",
		"ranks,time,runtime\n2,3,3\n":                      "remove or rename one",
		"ranks,rank,runtime\n2,0,3\n2,1,3\n":               "a row for each rank",
		strings.Repeat("x", sheet.MaxBytes+1):              "too large",
		"ranks,runtime,mpi_min,mpi\n2,10,5,1\n":            "mpi_min (5 s) cannot be more than mpi_mean",
	} {
		if _, _, err := scaling.ReadTimes(strings.NewReader(text), sheet.Unsure); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestDecimalMarkCanBeNamed(t *testing.T) {
	for mark, want := range map[sheet.Mark]float64{sheet.Point: 1.234, sheet.Comma: 1234} {
		runs, _, err := scaling.ReadTimes(strings.NewReader("ranks;runtime\n2;1.234\n"), mark)
		if err != nil || runs[0].Totals.Runtime.Number != want {
			t.Errorf("with %q: got %+v, %v", mark, runs, err)
		}
	}
}

func TestWhatIsLeftOutIsNoted(t *testing.T) {
	_, notes, err := scaling.ReadTimes(strings.NewReader("ranks,runtime,MPI %\n2,3,50\n4,,\nTotal,3\n"), sheet.Unsure)
	want := `columns not used: "MPI %"|line 3 was left out, as it has no runtime|line 4 was left out, as it has no number of ranks or cores`
	if got := strings.Join(notes, "|"); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzReadTimes(f *testing.F) {
	f.Add(plain)
	f.Add("ranks,runtime\n1,1e308\n2,1e-300\n3,1\n4,1e308 d\n")
	f.Add("cores;time (ms);useful_max;ideal;cycles\n1.024;1:02:03,5;3 s;4m2s;1e9\n")
	f.Fuzz(func(t *testing.T, text string) {
		runs, _, err := scaling.ReadTimes(strings.NewReader(text), sheet.Unsure)
		if err != nil {
			return
		}
		study, err := scaling.New(runs, scaling.Options{})
		if err != nil {
			return
		}
		var out strings.Builder
		if err := study.WriteText(&out); err != nil || strings.Contains(out.String(), "\x1b") {
			t.Errorf("%v:\n%q", err, out.String())
		}
	})
}
