package runtime

import (
	"cmp"

	"goipm/internal/fold"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
	"goipm/report/xmllog"
)

// A rank leaves this part of its limit to the names of sites, which end the log.
const footerShare = 20

// LogLimit returns the bytes that a log of the state's job may have for each
// rank. setting is a config.Config's LogLimit; if it is 0, the job's own counts.
func LogLimit(state *statefile.State, setting int) int {
	facts, _ := statefile.Latest[facts](state, factsNote)
	own := fold.Unlimited
	if facts.LogLimit != nil {
		own = *facts.LogLimit
	}
	return fold.RankLimit(cmp.Or(setting, own), int(state.Header.Size))
}

// CollectWithin is Collect for a log of all the job's ranks that has limit bytes for each. It adds a note to the state.
func CollectWithin(state *statefile.State, limit int) *profile.Rank {
	expect(state, limit, ampleMemory)
	rank := Collect(state)
	return fit(rank, limit, rank.Job.Size)
}

// Of the 32 MB that we add to a process, our code and Go's own records take about 14. The state and Go's heap share the rest.
const (
	ampleMemory = 18 << 20
	leastMemory = 2 << 20
	// What it takes to make a log: for each of its bytes, and for each table entry before it is folded.
	memoryPerByte, memoryPerEntry = 8, 1 << 10
)

// memoryLeft returns what Go's heap may take. The bound is that of one thread, so the others' buffers and tables do not count.
func memoryLeft(state *statefile.State) int {
	shared, largest, own := 0, 0, map[int]int{}
	for _, section := range state.Sections() {
		if section.Kind == event.SectionThread || section.Kind == event.SectionTable {
			own[section.Index] += len(section.Data)
			largest = max(largest, own[section.Index])
		} else {
			shared += len(section.Data)
		}
	}
	return max(ampleMemory-shared-largest, leastMemory)
}

// expect spares the modules making entries that could never fit. With memory
// to spare they make more than do, for the folding to choose from.
func expect(state *statefile.State, limit, memory int) {
	const ampleChoice = 8192
	fold.SetMostEntries(state, max(fold.TooManyEntries(limit), min(memory/memoryPerEntry, ampleChoice)))
}

// fit folds a rank for a log of so many ranks, which share its header.
func fit(rank *profile.Rank, limit, ranks int) *profile.Rank {
	if limit == fold.Unlimited {
		return rank
	}
	const headerRoom = 32 << 10 // growing would leave several times its size behind
	header := len(xmllog.AppendHeader(make([]byte, 0, headerRoom), &rank.Job))
	return fold.Rank(rank, limit-limit/footerShare-header/max(ranks, 1))
}

// Draft returns the hidden path at which the state's rank had begun to write the log, or "".
func Draft(state *statefile.State) string {
	path, _ := statefile.Latest[[]byte](state, draftNote)
	return string(path)
}
