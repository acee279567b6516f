package runtime

import (
	"fmt"
	"strings"
	"testing"

	"goipm/record/statefile"
	"goipm/report/profile"
)

// loader is a Host that has one object loaded at a time.
type loader struct {
	Host
	loaded Object
}

func (l *loader) Objects() []Object { return []Object{l.loaded} }

func TestEndlessLibrariesTakeBoundedRoomAndLendNoWrongName(t *testing.T) {
	host := &loader{}
	r := &Runtime{host: host, state: statefile.InMemory(), warned: map[string]bool{}}
	load := func(number, place int) {
		start := uint64(1+place) << 20
		host.loaded = Object{Path: fmt.Sprintf("/lib/%d.so", number), BuildID: "ab", Bias: start, Start: start, End: start + 100}
		r.NoteObjects()
	}
	for number := range mostObjects {
		load(number, number)
	}
	for number := range 100 {
		load(mostObjects+number, 7)
	}
	rank := &profile.Rank{}
	r.state.Header.Closed = 1
	index := newSiteIndex(r.state, rank)
	if kept, replaced := index.site(7<<20), index.site(8<<20); kept == 0 || rank.Objects[0].Path != "/lib/6.so" || replaced != 0 {
		t.Errorf("got the sites %d and %d, in %v", kept, replaced, rank.Objects)
	}
	if warnings := statefile.Notes[string](r.state, warningNote); len(index.loaded) != mostObjects+1 || len(warnings) != 1 {
		t.Errorf("got %d objects and the warnings %q", len(index.loaded), warnings)
	}
}

func TestAKilledJobNamesNoSiteWhereAnUnnotedLibraryMayLie(t *testing.T) {
	host := &loader{}
	r := &Runtime{host: host, state: statefile.InMemory()}
	for _, start := range []uint64{1 << 20, 2 << 20} {
		host.loaded = Object{Path: "/lib/plugin.so", BuildID: "ab", Bias: start, Start: start, End: start + 100}
		r.NoteObjects()
	}
	for closed, named := range []bool{false, true} {
		r.state.Header.Closed = uint64(closed)
		if index := newSiteIndex(r.state, &profile.Rank{}); (index.site(1<<20) != 0) != named || index.site(2<<20) == 0 {
			t.Errorf("with the window closed at %d, the sites are %v", closed, index.rank.Sites)
		}
	}
}

func TestANamedSiteKeepsTheEndOfALongFileName(t *testing.T) {
	r := &Runtime{state: statefile.InMemory()}
	long := strings.Repeat("x", 1<<20)
	site := r.NameSite(profile.Source{Function: "step" + long, File: long + "/solver.py", Line: 3})
	got := newSiteIndex(r.state, &profile.Rank{}).named[site]
	if len(got.Function)+len(got.File) > 2*longestText || !strings.HasPrefix(got.Function, "step") || !strings.HasSuffix(got.File, "/solver.py") {
		t.Errorf("got %.600v", got)
	}
}
