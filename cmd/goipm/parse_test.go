package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/report/profile/profiletest"
	sim "goipm/report/waits/waitstest"
	"goipm/report/xmllog"
)

// stencilLog writes the first ranks of a job of two, whose parallel efficiency
// is 0.7 and whose load balance is 0.9, or 0.875 in the multiplicative scheme.
func stencilLog(t *testing.T, ranks int) string {
	t.Helper()
	job := profiletest.Job(2)
	log := xmllog.AppendHeader(nil, &job)
	for rank := range ranks {
		log = xmllog.AppendRank(log, profiletest.Stencil(rank, 2), false)
	}
	path := filepath.Join(t.TempDir(), "app.ipm.xml")
	if err := os.WriteFile(path, xmllog.AppendFooter(log, nil), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type outcome struct {
	status         int
	stdout, stderr string
}

func commandLine(stdin string, arguments ...string) outcome {
	var stdout, stderr strings.Builder
	status := execute(arguments, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestParseWritesAPageBesideTheLogAndNoMoreReadable(t *testing.T) {
	for _, flags := range [][]string{nil, {"-html"}, {"-full", "-html"}} {
		log := stencilLog(t, 2)
		page := strings.TrimSuffix(log, ".xml") + ".html"
		if got := commandLine("", append([]string{"parse", log}, flags...)...); got != (outcome{stdout: page + "\n"}) {
			t.Fatalf("%v: got %+v", flags, got)
		}
		files, _ := os.ReadDir(filepath.Dir(log))
		if info, _ := os.Stat(page); !strings.Contains(contentOf(t, page), "MPI_Allreduce") || info.Mode().Perm()&0o044 != 0 || len(files) != 2 {
			t.Errorf("the page has mode %v, among %v", info.Mode(), files)
		}
	}
}

func TestParsePrintsText(t *testing.T) {
	log := stencilLog(t, 2)
	for line, want := range map[string]string{
		"-full":           "# MPI_Allreduce                 4.00            200          20.00\n",
		"--format text":   "# mpi_tasks : 2 on 1 nodes               %comm     : 30.00\n",
		"--full --nested": "'solve' -> 'halo'",
		"--format=JSON":   `"ranks": 2,`,
		"-f csv":          "calls,,MPI_Allreduce,count,200,\n",
		"-f cube -o -":    `<cube version="3.0">`,
	} {
		for _, source := range []string{log, "-"} {
			if got := commandLine(contentOf(t, log), append([]string{"parse", source}, strings.Fields(line)...)...); got.status != 0 || got.stderr != "" || !strings.Contains(got.stdout, want) {
				t.Errorf("%s of %s: no %q in %+v", line, source, want, got)
			}
		}
	}
}

func TestParseWarnsOnStderrWhenItWritesAFile(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.json")
	got := commandLine("", "parse", stencilLog(t, 1), "-o", output)
	if got.status != 0 || got.stdout != "" || !strings.Contains(got.stderr, "1 of the job's 2 ranks") || !strings.Contains(contentOf(t, output), `"complete": false`) {
		t.Errorf("got %+v", got)
	}
}

func TestAMistakeGetsOneLineAndLosesNothing(t *testing.T) {
	log := stencilLog(t, 2)
	before, earlier := contentOf(t, log), filepath.Join(filepath.Dir(log), "earlier")
	if err := os.WriteFile(earlier, []byte("kept"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"prase LOG":                           "did you mean parse?",
		"LOG":                                 "goipm parse",
		"parse":                               "name a log",
		"parse LOG --fromat json":             "goipm parse --help",
		"parse LOG --format xls":              "html, text, json",
		"parse LOG -html --format json":       "two formats",
		"parse LOG -o LOG":                    "the log being read",
		"parse LOG -o LOG.d/report.html":      "cannot write",
		"parse LOG --symbols LOG":             "no such folder",
		"parse - -o EARLIER":                  "stdin: the file is empty",
		"check LOG":                           "--min parallel=0.8",
		"check LOG --min speed=1":             "load_balance",
		"check LOG --min parallel=80":         "from 0 to 1",
		"check LOG --min parallel=nan":        "from 0 to 1",
		"check LOG --min parallel=0,8":        "decimal point",
		"check LOG --min thread=1 --scheme x": "additive and multiplicative",
	} {
		arguments := strings.Fields(line)
		for i := range arguments {
			arguments[i] = strings.NewReplacer("LOG", log, "EARLIER", earlier).Replace(arguments[i])
		}
		if got := commandLine("", arguments...); got.status != 1 || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: no %q in %+v", line, want, got)
		}
	}
	if err := writeOutput(nil, earlier, nil, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return io.ErrUnexpectedEOF
	}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a format that fails half way gives %v", err)
	}
	if files, _ := os.ReadDir(filepath.Dir(log)); contentOf(t, log) != before || contentOf(t, earlier) != "kept" || len(files) != 2 {
		t.Errorf("files were changed or left: %v", files)
	}
}

func TestCheckPassesOnlyWhatMeetsEveryLimit(t *testing.T) {
	log := stencilLog(t, 2)
	for line, status := range map[string]int{
		"--min parallel=0.7":                             0,
		"--min parallel=0.7001":                          1,
		"--min Load-Balance=90%":                         0,
		"--min load_balance=90% --scheme multiplicative": 1,
		"--min parallel=0.5,communication=0.9":           1,
		"--min parallel=0.9 --min communication=0.5":     1,
	} {
		if got := commandLine("", append([]string{"check", log}, strings.Fields(line)...)...); got.status != status || strings.Contains(got.stdout, "FAIL") != (status == 1) {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestCheckFailsWhatItCannotJudge(t *testing.T) {
	half := stencilLog(t, 1)
	if got := commandLine("", "check", "--min", "parallel=0.1", half); got.status != 1 || !strings.Contains(got.stderr, "incomplete") {
		t.Errorf("got %+v", got)
	}
	if got := commandLine("", "check", "--min", "parallel=0.1", "--allow-incomplete", half); got.status != 0 {
		t.Errorf("got %+v", got)
	}
	byIPM := strings.ReplaceAll(contentOf(t, stencilLog(t, 2)), ` goipm_format="1"`, "")
	if got := commandLine(byIPM, "check", "--min", "thread=0", "-"); got.status != 1 || !strings.Contains(got.stdout, "not measured") {
		t.Errorf("got %+v", got)
	}
}

func TestCommandLineFollowsConvention(t *testing.T) {
	for line, want := range map[string]string{
		"":                            "Examples:",
		"--version":                   "goipm version ",
		"help parse":                  "goipm parse --full",
		"completion bash":             "__start_goipm",
		"__complete parse --format j": "json",
		"__complete check --min lo":   "load_balance=",
	} {
		if got := commandLine("", strings.Fields(line)...); got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: no %q in %+v", line, want, got)
		}
	}
}

func TestAnEstimateComesWithItsRange(t *testing.T) {
	run := sim.Run(2, sim.Memory(), sim.Synchronised(func(p *sim.Process, i int) float64 { return sim.Alternating(p, i) / 1000 }))
	log := xmllog.AppendHeader(nil, &run.Ranks[0].Job)
	for _, r := range run.Ranks {
		log = xmllog.AppendRank(log, r, false)
	}
	for line, want := range map[string]string{
		"check --min serialisation=0.9 -": "but it may be anything from 0.7",
		"parse -f text -":                 "serialisation 0.75 to 1.00",
		"parse -f csv -o - -":             "pop,,serialisation,multiplicative_most,1,",
	} {
		if got := commandLine(string(xmllog.AppendFooter(log, nil)), strings.Fields(line)...); !strings.Contains(got.stdout, want) {
			t.Errorf("%s: no %q in %+v", line, want, got)
		}
	}
}
