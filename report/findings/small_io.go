package findings

import (
	"fmt"
	"maps"
	"strings"

	"goipm/record/mpicall"
	"goipm/report/profile"
)

// smallIO is charged the time of reads and writes too small to repay their fixed cost. POP counts it as useful.
func smallIO(r *run) (Finding, losses) {
	const (
		smallOperation = 16 << 10
		many           = 1000
	)
	var small map[string]*profile.CallTotal
	classes := map[profile.SizeClass]*profile.CallTotal{}
	maps.Copy(classes, r.IO.Sizes)
	for class, total := range r.Sizes {
		if mpicall.Lookup(class.Call).Kind == mpicall.File {
			classes[class] = total
		}
	}
	for limit := int64(1); limit <= smallOperation; limit *= 2 { // in a fixed order, so that the sums are the same each time
		for class, total := range classes {
			if class.Limit == limit && (!r.fewRanksWrite() || !formats(class.Call)) {
				profile.At(&small, class.Call).Merge(total)
			}
		}
	}
	var all profile.CallTotal
	names := profile.ByTime(small)
	for _, name := range names {
		all.Merge(small[name])
	}
	if all.Count < many {
		return Finding{}, losses{}
	}
	f := Finding{Call: names[0]}
	r.blameHeavy(&f, fileTime)
	f.Evidence = fmt.Sprintf("%s reads and writes of at most %s, and of %s on average, took %s in all. Most of that was in %s.",
		count(all.Count), size(smallOperation), size(float64(max(all.Bytes, 0))/float64(all.Count)), seconds(all.Time.Sum), f.Call)
	f.Advice = "Gather the data in memory and read or write a megabyte or more at a time. With stdio, enlarge the buffer with setvbuf and flush less often; with MPI-IO, use the collective calls."
	if formats(f.Call) {
		f.Advice = "Most of that time is turning numbers into text, or back. Read and write them in binary, whole arrays at a time, or less often."
	}
	return f, losses{useful: r.share(min(all.Time.Sum, r.filesLeft*max(r.Stat(fileTime).Sum, all.Time.Sum)))}
}

// formats reports whether a call's time is mostly formatting, which no larger buffer saves.
func formats(call string) bool {
	return strings.Contains(call, "printf") || strings.Contains(call, "scanf")
}

// fewRanksWrite reports whether one_rank_io is a finding. It has the formatting of those ranks, and names its routine.
func (r *run) fewRanksWrite() bool { return r.named["one_rank_io"] }
