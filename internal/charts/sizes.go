// Package charts has the charts that the pages of several commands share.
package charts

import (
	"cmp"
	"math/bits"
	"slices"

	"goipm/internal/number"
	"goipm/record/mpicall"
	"goipm/report/html/page"
	"goipm/report/profile"
)

func isMessage(class profile.SizeClass) bool { return mpicall.Lookup(class.Call).Kind != mpicall.File }

// Sizes draws the number of messages and their time by size and function. It is nil without messages.
func Sizes(sizes map[profile.SizeClass]*profile.CallTotal) page.Block {
	// A class's bar is the length of its limit in bits: 0 for 0 bytes, 1 for 1, 2 for 2, 3 for 4.
	bar := func(class profile.SizeClass) int { return bits.Len64(uint64(class.Limit)) }
	calls := map[string]*profile.CallTotal{}
	first, last := 64, 0
	for class, total := range sizes {
		if isMessage(class) {
			profile.At(&calls, class.Call).Merge(total)
			first, last = min(first, bar(class)), max(last, bar(class))
		}
	}
	if len(calls) == 0 {
		return nil
	}
	counts := page.Bars{Title: "Calls by size", Category: "Size, up to", Value: page.Axis{Name: "Calls", Unit: page.Whole}, Stacked: true}
	for i := first; i <= last; i++ {
		counts.Categories = append(counts.Categories, number.Bytes(int64(uint64(1)<<i>>1)))
	}
	times := counts
	times.Title, times.Value = "Time by size", page.Axis{Name: "Time, all ranks", Unit: page.Seconds}

	const named = 6 // beyond this the colours are hard to tell apart
	series := map[string]int{}
	for i, name := range byWeight(calls) {
		series[name] = min(i, named)
		var colour page.Colour
		if i == named && len(calls) > named+1 {
			name, colour = "Others", page.Grey
		}
		if i <= named {
			counts.Series = append(counts.Series, page.Series{Name: name, Colour: colour, Values: make(page.Numbers, last-first+1)})
			times.Series = append(times.Series, page.Series{Name: name, Colour: colour, Values: make(page.Numbers, last-first+1)})
		}
	}
	for class, total := range sizes {
		if isMessage(class) {
			counts.Series[series[class.Call]].Values[bar(class)-first] += float64(total.Count)
			times.Series[series[class.Call]].Values[bar(class)-first] += total.Time.Sum
		}
	}
	if len(counts.Series) == 1 { // one series has no legend
		counts.Caption = "All are of " + counts.Series[0].Name + "."
		times.Caption = counts.Caption
	}
	return page.Columns{counts, times}
}

// byWeight puts first the functions that fill the most of either chart.
func byWeight(calls map[string]*profile.CallTotal) []string {
	var all profile.CallTotal
	for _, total := range calls {
		all.Merge(total)
	}
	weight := func(name string) float64 {
		return max(profile.Share(calls[name].Time.Sum, all.Time.Sum), profile.Share(float64(calls[name].Count), float64(all.Count)))
	}
	names := profile.ByTime(calls)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(weight(b), weight(a)) })
	return names
}
