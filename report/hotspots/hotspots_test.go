package hotspots

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func sampled() *profile.Summary {
	var s profile.Summary
	s.Add(profiletest.Counted())
	return &s
}

func TestFunctionsHaveTheirOwnTimeAndCountRecursionOnce(t *testing.T) {
	for region, want := range map[string]string{
		profile.WholeRun: "dense 5 0 5, stream 4 0 4, [unknown] 1 1 1, main 0 0 8, ",
		"dense":          "dense 5 0 5, main 0 0 4, ",
	} {
		functions, _ := New(sampled()).Functions(region)
		got := ""
		for _, f := range functions {
			got += fmt.Sprintf("%s %g %g %g, ", f.Name, f.Self.Time, f.InMPI, f.Total)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", region, got, want)
		}
	}
}

func outline(node *Node) string {
	text := fmt.Sprintf("%s %g", node.Name, node.Time)
	for _, name := range slices.Sorted(maps.Keys(node.Children)) {
		text += " {" + outline(node.Children[name]) + "}"
	}
	return text
}

func TestCutStacksStayApartAndMainIsARoot(t *testing.T) {
	root, withCallers := New(sampled()).Tree()
	const want = "all 10 {(callers unknown) 2 {[unknown] 1} {dense 1}} {main 8 {dense 4 {dense 4}} {stream 4}}"
	if got := outline(root); got != want || withCallers != 0.8 {
		t.Errorf("got %s with callers for %g, want %s and 0.8", got, withCallers, want)
	}
}

func TestInlinedCodeCountsAsTheFunctionThatHoldsIt(t *testing.T) {
	r, s := profiletest.Counted(), sampled()
	s.Inlined = map[profile.SiteKey][]profile.Source{r.Key(profiletest.Site(r, "stream", 5)): {{Function: "stream"}, {Function: "triad"}}}
	if functions, _ := New(s).Functions("stream"); functions[0].Name != "triad" {
		t.Errorf("got %+v", functions)
	}
}

func TestCodeWithoutSymbolsAndTheProfilerAreNamedInBrackets(t *testing.T) {
	for want, place := range map[string]profile.Place{
		"[libmpi.so.40]": {Object: profile.Object{Path: "/usr/lib/libmpi.so.40"}},
		"[goipm]":        {Object: profile.Object{Path: "/opt/lib/goipm/core.so"}, Source: profile.Source{Function: "runtime.mallocgc"}},
	} {
		site := profile.SiteKey{Address: 1}
		if got := Sources(&profile.Summary{Places: map[profile.SiteKey]*profile.Place{site: &place}}, site); got[0].Function != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestLossesAndAbsenceAreSaid(t *testing.T) {
	if notes := Notes(sampled()); !slices.Equal(notes, []string{"3 of 1003 samples were lost"}) {
		t.Errorf("got %q", notes)
	}
	if reason := Absent(&profile.Summary{}); !strings.Contains(reason, "IPM_SAMPLE") {
		t.Errorf("got %q", reason)
	}
}
