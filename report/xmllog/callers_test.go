package xmllog

import (
	"slices"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// rankWithPaths has 100 entries at one site, each called from a line of its own in step. Every other path is cut.
func rankWithPaths() *profile.Rank {
	r := profiletest.Rank(0, 1, 10)
	sum, main := profiletest.Site(r, "sum", 1), profiletest.Site(r, "main", 2)
	for i := range 100 {
		step := profiletest.Site(r, "step", 10+i)
		path := profiletest.Path(r, step, main)
		if i%2 == 1 {
			path = profiletest.CutPath(r, step)
		}
		profiletest.Record(r, profile.Entry{Call: "MPI_Barrier", Site: sum, Path: path, Peer: profile.NoPeer, Count: 1, Time: 0.0625})
	}
	return r
}

func TestPathsReadBack(t *testing.T) {
	r := rankWithPaths()
	expectRank(t, logOf(r), r)
	for i, want := range [][]int{{1, 3, 2}, {1, 4}} {
		if sites, cut := r.AppendPath(nil, r.Entries[i].Site, r.Entries[i].Path); !slices.Equal(sites, want) || cut != (i == 1) {
			t.Errorf("entry %d has the sites %v, cut %v; want %v", i, sites, cut, want)
		}
	}
}

func TestDamagedPathsShowNoFalseCaller(t *testing.T) {
	whole := rankWithPaths()
	for _, damage := range [][2]string{
		{`parents="0 1`, `parents="0 2`}, {`parents="0 1`, `parents="1`}, {`sites="2 3`, `sites="2 x`}, {`<callers id="1"`, `<other id="1"`}, {`path="2"`, `path="999"`},
	} {
		ranks, _, err := readAll(strings.Replace(logOf(whole), damage[0], damage[1], 1))
		if err != nil || len(ranks[0].Entries) != len(whole.Entries) {
			t.Fatalf("%s: %v", damage[1], err)
		}
		shorter := 0
		for i, e := range ranks[0].Entries {
			want, _ := whole.AppendPath(nil, whole.Entries[i].Site, whole.Entries[i].Path)
			got, cut := ranks[0].AppendPath(nil, e.Site, e.Path)
			if shorter += len(want) - len(got); !slices.Equal(got, want[:min(len(got), len(want))]) || len(got) < len(want) && !cut {
				t.Errorf("%s: entry %d has the sites %v, cut %v; want the start of %v", damage[1], i, got, cut, want)
			}
		}
		if shorter == 0 {
			t.Errorf("%s cut no path", damage[1])
		}
	}
}
