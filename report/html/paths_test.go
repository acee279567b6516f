package html

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/html/page/pagetest"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestTheCallTreeOpensAtAClickAndIsBounded(t *testing.T) {
	ranks := []*profile.Rank{profiletest.Wrapped(0), profiletest.Wrapped(1)}
	r, entries := ranks[0], []profile.Entry(nil)
	for i := range 2 * treeNodes {
		path := profiletest.Path(r, profiletest.Site(r, pagetest.Hostile, 91), profiletest.Site(r, "main", 92))
		entries = append(entries, profile.Entry{Call: "MPI_Bcast", Site: profiletest.Site(r, fmt.Sprint("read", i), 100+i), Path: path, Count: 1, Time: 1e-6})
	}
	profiletest.Record(r, entries...)
	var out bytes.Buffer
	if err := Write(&out, analysis.Analyse(profiletest.Summarise(ranks...), nil)); err != nil {
		t.Fatal(err)
	}
	b := pagetest.Start(t)
	b.Open(out.Bytes())
	const names = ".outline .row:not(.heading) > span:first-child"
	want := []string{
		"main", "step", "residual → global_sum → reduce → MPI_Allreduce", "time_step → global_sum → reduce → MPI_Allreduce", pagetest.Hostile,
	}
	if got := b.Texts(names); !slices.Equal(got, want) {
		t.Errorf("the tree opens with %q", got)
	}
	if got := b.Texts(".outline > .rows > details > summary > span"); got[1] != "4.00 s" || !strings.HasPrefix(got[3], "~") || got[4] != "1,420" {
		t.Errorf("main has %q", got)
	}
	pagetest.Eval[bool](b, `document.querySelector(".outline details:not([open]) summary").click(), true`)
	if got := b.Texts(names); len(got) != treeNodes+1 || got[treeNodes] != "605 shorter paths" {
		t.Errorf("the open tree has %d rows, the last %q", len(got), got[len(got)-1])
	}
	b.Unharmed()
}
