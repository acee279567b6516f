package load

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// pieces returns a log as the job writes it: the header, each rank, and the footer.
func pieces(ranks ...*profile.Rank) []string {
	list := []string{string(xmllog.AppendHeader(nil, &ranks[0].Job))}
	for _, r := range ranks {
		list = append(list, string(xmllog.AppendRank(nil, r, false)))
	}
	return append(list, string(xmllog.AppendFooter(nil, profiletest.Summarise(ranks...))))
}

func logOf(ranks ...*profile.Rank) string { return strings.Join(pieces(ranks...), "") }

func pair() []*profile.Rank {
	return []*profile.Rank{profiletest.Stencil(0, 2), profiletest.Stencil(1, 2)}
}

func compressed(members ...string) string {
	var out bytes.Buffer
	for _, member := range members {
		z := gzip.NewWriter(&out)
		_, _ = z.Write([]byte(member))
		_ = z.Close()
	}
	return out.String()
}

func saved(t testing.TB, contents ...string) []string {
	t.Helper()
	folder, paths := t.TempDir(), make([]string, len(contents))
	for i, content := range contents {
		paths[i] = filepath.Join(folder, fmt.Sprintf("my run %d.ipm.xml", i))
		if err := os.WriteFile(paths[i], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func report(t *testing.T, contents ...string) *analysis.Report {
	t.Helper()
	r, err := Report(saved(t, contents...), Options{Traffic: true, Replay: true})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expectStencil(t *testing.T, r *analysis.Report, size int) {
	t.Helper()
	if s := r.Summary; !s.Complete() || len(s.Notes()) > 0 || s.Calls["MPI_Allreduce"].Count != int64(100*size) ||
		math.Abs(r.POP.Additive[pop.Parallel].Number-0.7) > 1e-9 || len(r.Traffic.Links()) < size {
		t.Errorf("%d ranks, parallel efficiency %v, notes %q", len(s.Rows), r.POP.Additive[pop.Parallel], s.Notes())
	}
}

func TestEveryEncodingGivesTheSameRun(t *testing.T) {
	for _, c := range []struct {
		declared, user string
		encoding       encoding.Encoding
	}{
		{"utf-8", "jörg", unicode.UTF8BOM},
		{"iso-8859-1", "jörg", charmap.ISO8859_1},
		{"iso-8859-1", "jörg", unicode.UTF8}, // as IPM writes it
		{"utf-8", "jörg€", charmap.Windows1252},
		{"utf-16", "jörg", unicode.UTF8},
		{"no-such-encoding", "jorg", unicode.UTF8},
		{"KOI8-R", "юрий", charmap.KOI8R},
		{"Shift_JIS", "表計算", japanese.ShiftJIS},
		{"iso-8859-1", "jörg", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}, // as PowerShell saves it
		{"utf-16be", "jörg", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"utf-32", "jörg", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	} {
		log, err := c.encoding.NewEncoder().String(strings.NewReplacer("utf-8", c.declared, `username="user`, `username="`+c.user).Replace(logOf(pair()...)))
		if err != nil {
			t.Fatal(err)
		}
		for _, content := range []string{log, compressed(log)} {
			r := report(t, content)
			if expectStencil(t, r, 2); r.Summary.Job.User != c.user {
				t.Errorf("%s as %s: the user is %q", c.encoding, c.declared, r.Summary.Job.User)
			}
		}
	}
}

func TestGzipMembersAreOneLog(t *testing.T) {
	whole := compressed(pieces(pair()...)...)
	for _, content := range []string{whole, compressed(whole), whole + strings.Repeat("\x00", 512)} {
		expectStencil(t, report(t, content), 2)
	}
	r, err := Report([]string{Stdin}, Options{Stdin: strings.NewReader(whole), Traffic: true})
	if err != nil {
		t.Fatal(err)
	}
	expectStencil(t, r, 2)
}

func TestBrokenGzipGivesTheRanksBeforeTheBreak(t *testing.T) {
	list := pieces(pair()...)
	first, second := compressed(list[:2]...), compressed(list[2:]...)
	for content, want := range map[string]string{
		first + second[:100]:                           "cut off",
		first + second[:10] + "\xff\xff" + second[12:]: "damaged",
	} {
		if s := report(t, content).Summary; len(s.Rows) != 1 || s.Complete() || !strings.Contains(fmt.Sprint(s.Notes()), want) {
			t.Errorf("%d ranks, notes %q, want %q", len(s.Rows), s.Notes(), want)
		}
	}
}

func TestRanksOwnFilesMergeInAnyOrder(t *testing.T) {
	const size = 400 // more than one batch
	var logs []string
	for _, rank := range rand.New(rand.NewPCG(1, 1)).Perm(size) {
		logs = append(logs, logOf(profiletest.Stencil(rank, size)))
	}
	for _, contents := range [][]string{logs, {strings.Join(logs, "")}} {
		r := report(t, contents...)
		if expectStencil(t, r, size); len(r.Summary.Missing()) > 0 || r.Summary.Row(17).Rank != 17 {
			t.Errorf("ranks %v are missing", r.Summary.Missing())
		}
	}
	for _, cut := range []int{0, len(logs[3]) / 2} {
		logs[3] = logs[3][:cut]
		if s := report(t, logs...).Summary; len(s.Rows) != size-1 || s.Complete() || !strings.Contains(fmt.Sprint(s.Notes()), "my run 3.") {
			t.Errorf("%d ranks, notes %q", len(s.Rows), s.Notes())
		}
		logs[3] = logs[4]
	}
}

func TestTwoRunsAreNeverMixed(t *testing.T) {
	other := profiletest.Stencil(1, 2)
	other.Job.Cookie = "another"
	for want, second := range map[string]string{"another run": logOf(other), "rank 0 is in an earlier file": logOf(pair()...)} {
		if _, err := Report(saved(t, logOf(pair()[0]), second), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if s := report(t, logOf(pair()...)+logOf(pair()...)).Summary; s.Calls["MPI_Allreduce"].Count != 200 || len(s.Warnings) != 1 {
		t.Errorf("%d calls, warnings %v", s.Calls["MPI_Allreduce"].Count, s.Warnings)
	}
}

func TestWhatIsNoLogGetsOneLineWithTheCause(t *testing.T) {
	log := logOf(pair()...)
	for content, want := range map[string]string{
		"":                                "empty",
		" \n":                             "empty",
		compressed(""):                    "empty",
		"step 1\n##IPMv2.0.6####\n#\n":    "banner",
		"<html><body/></html>":            "root element is <html>",
		"<\x1b[2J/>":                      `<\x1b[2J>`,
		`{"ranks": 2}`:                    "not XML",
		"\x1f\x8b\x08":                    "gzip",
		"BZh91AY":                         "bzip2",
		"<ipm_job_profile/>":              "no <task>",
		log[:strings.Index(log, "<hash")]: "cut off",
		strings.ReplaceAll(log, `<perf wtime="10"`, `<perf wtime="-1"`): "wall time",
	} {
		paths := saved(t, content)
		if _, err := Report(paths, Options{}); err == nil || !strings.HasPrefix(err.Error(), paths[0]+": ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	folder := t.TempDir()
	for path, want := range map[string]string{folder: "folder", filepath.Join(folder, "absent"): "no such file"} {
		if _, err := Report([]string{path}, Options{}); err == nil || strings.Count(err.Error(), path) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSitesKeepTheNamesThatTheJobGaveThem(t *testing.T) {
	ranks := pair()
	footer := pieces(ranks...)[3]
	for _, r := range ranks {
		for i := range r.Sites {
			r.Sites[i].Source = profile.Source{}
		}
	}
	r, err := Report(saved(t, strings.Join(pieces(ranks...)[:3], "")+footer), Options{Symbols: true})
	if err != nil {
		t.Fatal(err)
	}
	if got := r.Summary.Describe(r.Summary.SitesByTime()[0].Site); got != "solve app.c:42" {
		t.Errorf("the site is %q", got)
	}
}

func TestMissingTraceCostsOnlyAWarning(t *testing.T) {
	ranks := pair()
	ranks[0].Journal = "gone.trace"
	if r := report(t, logOf(ranks...)); r.Journal != "" || r.POP.SplitMethod == "replayed" || !strings.Contains(fmt.Sprint(r.Summary.Notes()), "gone.trace") {
		t.Errorf("journal %q, notes %q", r.Journal, r.Summary.Notes())
	}
}

func TestMemoryThatIPMCopiedFromRank0IsNotMeasured(t *testing.T) {
	byIPM := strings.NewReplacer(` goipm_format="1"`, "", "<process", "<other").Replace(logOf(pair()...))
	if _, known := report(t, byIPM).Summary.Memory(); known {
		t.Error("equal figures were taken for each rank's own")
	}
	if stat, known := report(t, strings.Replace(byIPM, `gbyte="0.25"`, `gbyte="0.5"`, 1)).Summary.Memory(); !known || stat.Sum != 0.75*(1<<30) {
		t.Errorf("memory is %+v", stat)
	}
}
