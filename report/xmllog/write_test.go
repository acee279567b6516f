package xmllog

import (
	"encoding/xml"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func logOf(ranks ...*profile.Rank) string {
	log := AppendHeader(nil, &ranks[0].Job)
	for _, r := range ranks {
		log = AppendRank(log, r, false)
	}
	return string(AppendFooter(log, profiletest.Summarise(ranks...)))
}

// sample is the rank that testdata/format-1.xml holds. That file stands for
// the logs that users have: never write it again, nor add to this.
func sample() *profile.Rank {
	r := profiletest.Stencil(1, 2)
	r.Unseen, r.GPU, r.Unfinished, r.Journal, r.Preemptions, r.System = "it has threads of its own", "CUDA", true, "app.trace", 12, 0.5
	r.Objects = append(r.Objects, profile.Object{Path: "/lib/libx.so", Size: 4096, Modified: 1_600_000_000})
	r.Sites = append(r.Sites, profile.Site{Object: 1, Address: 0xffff_ffff_0000_0001}, profile.Site{Object: -1, Source: profile.Source{Function: "step", File: "app.py", Line: 7}})
	output := profiletest.Region(r, 0, "write output", 0.25)
	profiletest.Record(r,
		profile.Entry{Call: "MPI_Sendrecv", Flow: profile.Sends, Size: 1365, Bytes: 4096, Count: 3, Time: 0.375, Site: 5, Thread: 2,
			Before: 1.5, BeforeMin: 0.25, BeforeMax: 0.75, BeforeSquares: 0.875},
		profile.Entry{Call: "MPI_Sendrecv", Flow: profile.Receives, Part: true, Peer: profile.AnyPeer, Size: 16, Count: 3, Site: 5, Thread: 2},
		profile.Entry{Call: "MPI_File_write", Flow: profile.WritesFile, Peer: profile.NoPeer, Size: 1 << 40, Count: 1, Time: 0.125, Site: 6, Region: output})
	r.FileIO = 0.125
	r.Pending = []profile.Pending{{Thread: 2, Call: "MPI_Waitall", Site: 3, Peers: []int{0, 1}, For: 60}}
	r.Warnings = []string{"the table was full"}
	r.IO = &profile.IO{Calls: []profile.IOCall{{Name: "fwrite", Count: 2, Bytes: 10, Time: 0.5}}}
	r.Counters = &profile.Counters{Counts: []profile.Count{{Event: "page-faults", Region: 2, Total: 40}}}
	return r
}

func expectRank(t *testing.T, log string, want *profile.Rank) {
	t.Helper()
	ranks, _, err := readAll(log)
	if err != nil || len(ranks) != 1 {
		t.Fatalf("%d ranks, %v", len(ranks), err)
	}
	if diff := cmp.Diff(want, ranks[0], cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestRankReadsBackAsItWasWritten(t *testing.T) {
	for _, nested := range []bool{false, true} {
		r := sample()
		r.Job.Nested, r.Job.NoMPI, r.MPIOff, r.Queued = nested, nested, nested, 0.5
		profiletest.Region(r, 3, "halo", 0.125) // a second region of this name
		expectRank(t, logOf(r), r)
		terse := string(AppendFooter(AppendRank(AppendHeader(nil, &r.Job), r, true), nil))
		r.Entries = nil
		expectRank(t, terse, r)
	}
}

func TestFormat1IsStillRead(t *testing.T) {
	expectRank(t, file(t, "format-1.xml"), sample())
}

// The sample is of one rank that made 40 steps, each with a message of 4 bytes to itself and a barrier, and then 100,000 polls.
func TestPathsIntervalsLoopsAndFlowOfFormat1AreStillRead(t *testing.T) {
	ranks, _, err := readAll(file(t, "format-1-steps.xml"))
	if err != nil || len(ranks) != 1 {
		t.Fatalf("%d ranks, %v", len(ranks), err)
	}
	r := ranks[0]
	got := map[string]int64{
		"callers": int64(len(r.Callers)), "intervals": int64(len(r.Intervals.List)), "iterations": r.Loops.List[0].Iterations,
		"on the communicator": r.Communicators.List[0].Count, "in the flow": r.Flow.Threads[0].Calls,
		"stacks": int64(len(r.Samples.Stacks)), "warnings": int64(len(r.Warnings)),
	}
	want := map[string]int64{
		"callers": 2, "intervals": 102, "iterations": 40, "on the communicator": 100160, "in the flow": 100162, "stacks": 2, "warnings": 0,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryTaggedFieldOfEveryModuleReadsBack(t *testing.T) {
	r, n := profiletest.Stencil(0, 1), 0
	profiletest.FillRecords(r, func() int {
		n = n%100 + 1
		return n
	})
	if r.OpenMP == nil || r.IO == nil || r.Counters == nil || r.Samples == nil || r.Self == nil {
		t.Fatalf("a record has no tag: %+v", r)
	}
	expectRank(t, logOf(r), r)
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "a </task> \"&amp;' é計\t\r\n\u0085\u2028b"
	r := profiletest.Stencil(0, 1)
	r.Job.Command, r.Job.User, r.Host, r.Regions[1].Name, r.Regions[2].Name, r.Warnings = text, text, text, text, text, []string{text}
	log := logOf(r)
	expectRank(t, log, r)
	if plain := logOf(profiletest.Stencil(0, 1)); strings.Count(log, "\n") != strings.Count(plain, "\n")+1 {
		t.Error("an element is on several lines")
	}

	r.Job.Command = "\x00\x1b\xff\uffff" + text
	var parsed struct {
		Command string `xml:"task>cmdline"`
	}
	if err := xml.Unmarshal([]byte(logOf(r)), &parsed); err != nil || parsed.Command != `\x00\x1b\xff\xef\xbf\xbf`+text {
		t.Errorf("encoding/xml reads %q, %v", parsed.Command, err)
	}
}

func TestLongestTextsStayWithinTheReadersLimit(t *testing.T) {
	r := profiletest.Stencil(0, 1)
	long := strings.Repeat(`"`, 2*MaxElement)
	r.Job.Command, r.Job.MPILibrary, r.CPUs, r.Unseen, r.GPU, r.Journal = long, long, long, long, long, long
	if ranks, _, err := readAll(logOf(r)); err != nil || len(ranks) != 1 {
		t.Errorf("%d ranks, %v", len(ranks), err)
	}
}

// The patterns need the spacing and the order of attributes that ipm_parse needs.
func TestScriptsForIPMFindTheSameTotals(t *testing.T) {
	sum := func(log, pattern string) (total int) {
		for _, match := range regexp.MustCompile(`(?m)^`+pattern+`$`).FindAllStringSubmatch(log, -1) {
			product := 1
			for _, text := range match[1:] {
				n, _ := strconv.Atoi(text)
				product *= n
			}
			total += product
		}
		return total
	}
	for nested, regions := range map[bool]int{false: 3, true: 4} {
		r := sample()
		r.Job.Nested = nested
		log := logOf(r)
		for pattern, want := range map[string]int{
			`<task ipm_version="2\.0\.6" .*>`:                                           1,
			`<perf wtime="(\d+)" .*></perf>`:                                            10,
			`<module name="POSIXIO" time="0.125" ></module>`:                            1,
			`<region label="\S+" .*>`:                                                   regions,
			`<region label="\S+" .* id="(\d+)".*>`:                                      regions * (regions - 1) / 2,
			`<region .* mtime="0" .*>`:                                                  0,
			`<func name="\w+" count="(\d+)".*" > \S+ </func>`:                           604,
			`<hent .* count="(\d+)" .* >\S+ \S+ \S+</hent>`:                             604,
			`<hent .* call="MPI_(?:I|W).* bytes="(\d+)" .* count="(\d+)" .* >.*</hent>`: 400 * 8192,
			`<counter name="page-faults" > (\d+) </counter>`:                            40,
		} {
			if got := sum(log, pattern); got != want {
				t.Errorf("nested %v: %s sums to %d, want %d", nested, pattern, got, want)
			}
		}
	}
}

func TestFooterKeepsResolvedSitesAndWarnings(t *testing.T) {
	s, _ := profiletest.StencilJob(1)
	s.Warn("ranks differ in their settings")
	s.Warn("of one rank", 0)
	key := s.SitesByTime()[0].Site
	want := Place{Source: profile.Source{Function: "solve", File: "app.c", Line: 42}}
	want.Inlined = []profile.Source{want.Source, {Function: "main", File: "app.c", Line: 90}}
	s.Inlined = map[profile.SiteKey][]profile.Source{key: want.Inlined}
	_, reader, err := readAll(string(AppendFooter(AppendHeader(nil, &s.Job), s)))
	if err != nil || !cmp.Equal(reader.Places[key], want) || len(reader.Places) != 4 || len(reader.Warnings) != 1 {
		t.Errorf("places %v, warnings %v, %v", reader.Places, reader.Warnings, err)
	}
}

func file(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
