package profile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// CountCPUs counts the CPUs that are in any of some lists such as "0-3,8". It passes over what it cannot read.
func CountCPUs(lists ...string) (count int) {
	var spans [][2]int
	for _, list := range lists {
		for span := range strings.SplitSeq(strings.TrimSpace(list), ",") {
			from, to, _ := strings.Cut(span, "-")
			first, err1 := strconv.ParseUint(from, 10, 20)
			last, err2 := strconv.ParseUint(cmp.Or(to, from), 10, 20)
			if err1 == nil && err2 == nil {
				spans = append(spans, [2]int{int(first), int(last) + 1})
			}
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	next := 0
	for _, span := range spans {
		count, next = count+max(span[1]-max(span[0], next), 0), max(next, span[1])
	}
	return count
}
