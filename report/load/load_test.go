package load

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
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

func encoded(t *testing.T, e encoding.Encoding, declared, user string) string {
	t.Helper()
	log, err := e.NewEncoder().String(strings.NewReplacer("utf-8", declared, `username="user`, `username="`+user).Replace(logOf(pair()...)))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestUnicodeGivesTheSameRunWhateverIsDeclared(t *testing.T) {
	for _, c := range []struct {
		declared string
		encoding encoding.Encoding
	}{
		{"utf-8", unicode.UTF8BOM},
		{"iso-8859-1", unicode.UTF8}, // as IPM writes it
		{"utf-16", unicode.UTF8},
		{"no-such-encoding", unicode.UTF8},
		{"iso-8859-1", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}, // as PowerShell saves it
		{"utf-16", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	} {
		log := encoded(t, c.encoding, c.declared, "jörg表")
		for _, content := range []string{log, compressed(log)} {
			r := report(t, content)
			if expectStencil(t, r, 2); r.Summary.Job.User != "jörg表" {
				t.Errorf("%s as %s: the user is %q", c.encoding, c.declared, r.Summary.Job.User)
			}
		}
	}
}

func TestNameThatIsNotUTF8KeepsItsBytesAndGetsAWarning(t *testing.T) {
	for _, c := range []struct {
		encoding   encoding.Encoding
		user, want string
	}{{charmap.ISO8859_1, "jörg", `j\xf6rg`}, {japanese.ShiftJIS, "あい", `\x82\xa0\x82\xa2`}} {
		r := report(t, encoded(t, c.encoding, "iso-8859-1", c.user))
		if notes := r.Summary.Notes(); r.Summary.Job.User != c.want || len(notes) != 1 || !strings.Contains(notes[0], "iconv") {
			t.Errorf("%s: the user is %q, and the notes are %q", c.encoding, r.Summary.Job.User, notes)
		}
		r.Summary.Warnings = nil
		expectStencil(t, r, 2)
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
		"":                             "empty",
		" \n":                          "empty",
		compressed(""):                 "empty",
		"step 1\n##IPMv2.0.6####\n#\n": "banner",
		"<html><body/></html>":         "root element is <html>",
		"<\x1b[2J/>":                   `<\x1b[2J>`,
		`{"ranks": 2}`:                 "not XML",
		"\x1f\x8b\x08":                 "gzip",
		encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "utf-16be", "a"): "save it as UTF-8",
		encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "utf-32", "a"):         "save it as UTF-8",
		encoded(t, utf32.UTF32(utf32.BigEndian, utf32.UseBOM), "utf-32", "a"):            "save it as UTF-8",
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

// busyRank has threads that each sent every size from 1 to 100,000 bytes once, to the other rank.
func busyRank(threads int) io.Reader {
	var log bytes.Buffer
	log.WriteString(`<ipm_job_profile><task mpi_rank="0" mpi_size="2" goipm_format="1"><perf wtime="1e6" mtime="1"/><hash>`)
	log.WriteString(`<hent call="MPI_Send" bytes="1" orank="1" count="1" flow="sends">nan 1 1</hent>`)
	for i := range threads * 100_000 {
		fmt.Fprintf(&log, `<hent call="MPI_Send" bytes="%d" orank="1" count="1" tid="%d" flow="sends">0.5 0.5 0.5</hent>`, 1+i%100_000, i/100_000)
	}
	log.WriteString("</hash></task></ipm_job_profile>")
	return &log
}

func TestTableTooLargeToHoldIsSummedWithExactTotals(t *testing.T) {
	if testing.Short() {
		t.Skip("the log is too long for the race detector")
	}
	const threads, sizes = 8, 100_000
	large := 0
	r, err := Report([]string{Stdin}, Options{Stdin: busyRank(threads), Traffic: true, Large: func() { large++ }})
	if err != nil {
		t.Fatal(err)
	}
	want := profile.Link{From: 0, To: 1, Messages: threads * sizes, Bytes: threads * sizes * (sizes + 1) / 2}
	if links := r.Traffic.Links(); len(links) != 1 || links[0] != want {
		t.Errorf("the traffic is %v, want %v", links, want)
	}
	// 513 to 1,024 bytes.
	if class := r.Summary.Sizes[profile.SizeClass{Call: "MPI_Send", Limit: 1024}]; class.Count != threads*512 || class.Time.Sum != threads*256 || class.Bytes != threads*256*(513+1024) {
		t.Errorf("a class of size has %+v", class)
	}
	if notes := fmt.Sprint(r.Summary.Notes()); !strings.Contains(notes, "were summed") || !strings.Contains(notes, "impossible counts or times") || large != 1 {
		t.Errorf("notes %s; told %d times that the run is large", notes, large)
	}
	if _, err := Report(saved(t, logOf(pair()...)), Options{Large: func() { t.Error("a small run was called large") }}); err != nil {
		t.Fatal(err)
	}
}

func TestFullestRankThatAJobKeepsIsNotRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("the log is too long for the race detector")
	}
	// A full table, spread over as many regions as a rank keeps, and over sites with the long names of C++.
	const regions, sites, entries = 16384, 4096, 131072
	r := profiletest.Rank(0, 1, 1e6)
	for i := range regions {
		r.Regions = append(r.Regions, profile.Region{ID: i + 1, Name: fmt.Sprint("time step ", i), Wall: 1})
	}
	for i := range sites {
		r.Sites = append(r.Sites, profile.Site{Object: -1, Source: profile.Source{Function: strings.Repeat("Foam::Field<double>::", 20), Line: i + 1}})
	}
	for i := range entries {
		r.Entries = append(r.Entries, profile.Entry{Call: fmt.Sprint("MPI_", i/regions), Region: 1 + i%regions, Site: 1 + i%sites, Peer: profile.NoPeer, Count: 1})
	}
	r.SumEntries()
	if s := report(t, logOf(r)).Summary; len(s.Regions) != regions+1 || s.Calls["MPI_7"].Count != regions {
		t.Errorf("%d regions, notes %q", len(s.Regions), s.Notes())
	}
}
