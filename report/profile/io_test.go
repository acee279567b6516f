package profile_test

import (
	"fmt"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestFileCallsOfARegionIncludeThoseNestedInIt(t *testing.T) {
	r := profiletest.Rank(0, 1, 10)
	outer := profiletest.Region(r, 0, "solve", 5)
	inner := profiletest.Region(r, outer, "dump", 1)
	write := func(region int, bytes int64) profile.IORegion {
		return profile.IORegion{IOCall: profile.IOCall{Name: "write", Count: 1, Bytes: bytes}, Region: region}
	}
	r.IO = &profile.IO{Regions: []profile.IORegion{write(0, 1), write(outer, 10), write(inner, 100), write(99, 1000), write(-1, 1000)}}
	s := profiletest.Summarise(r)
	for region, want := range map[int]int64{0: 1, outer: 110, inner: 100} {
		if got := s.IO.InRegion(r.Path(region))["write"]; got.Bytes != want || got.Time.N != 1 {
			t.Errorf("%q: got %+v, want %d bytes on one rank", r.Path(region), got, want)
		}
	}
}

func TestAFileForEachRankStaysBoundedAndLosesNoBytes(t *testing.T) {
	const ranks = 3 * profile.MaxIOFiles
	var halves [2]profile.Summary
	for rank := range ranks {
		r := profiletest.Rank(rank, ranks, 10)
		r.IO = &profile.IO{Files: []profile.IOFile{
			{Path: "shared", FileUse: profile.FileUse{Reads: 1, BytesRead: 5000}},
			{Path: fmt.Sprint("out.", rank), FileUse: profile.FileUse{Writes: 1, BytesWritten: int64(rank)}},
		}}
		halves[rank%2].Add(r)
	}
	halves[0].Merge(&halves[1])
	io := &halves[0].IO
	want := profile.FileUse{Reads: ranks, BytesRead: 5000 * ranks, Writes: ranks, BytesWritten: ranks * (ranks - 1) / 2}
	if got := io.Total(); got != want || len(io.ByFile) > profile.MaxIOFiles {
		t.Errorf("got %+v in %d files, want %+v", got, len(io.ByFile), want)
	}
	if busiest := io.Busiest(); busiest[0] != "shared" || io.ByFile["shared"].Ranks != ranks || busiest[1] != fmt.Sprint("out.", ranks-1) {
		t.Errorf("the busiest files are %q", busiest[:2])
	}
}
