package fold

import (
	"math"

	"goipm/record/statefile"
)

// Unlimited is the limit under which nothing is folded.
const Unlimited = math.MaxInt

// RankLimit returns the bytes of a log for each rank of a job. A setting of 0
// gives the default: 1 MB, and less from 7 ranks on, down to 100 kB from 64 on.
func RankLimit(setting, ranks int) int {
	const most, least, leastFrom = 1_000_000, 100_000, 64
	if setting > 0 {
		return setting
	}
	return min(max(least*leastFrom/max(ranks, 1), least), most)
}

// LogLimit returns the bytes of a log of so many ranks.
func LogLimit(rankLimit, ranks int) int {
	if ranks = max(ranks, 1); rankLimit < Unlimited/ranks {
		return rankLimit * ranks
	}
	return Unlimited
}

// TooManyEntries returns a number of table entries that do not fit in limit bytes.
func TooManyEntries(limit int) int { return limit / entryBytes }

const entriesNote = "most_entries"

// SetMostEntries tells whoever collects a profile from the state to make no more table
// entries than so many. They must be TooManyEntries for the limit that it is then folded to.
func SetMostEntries(state *statefile.State, most int) { state.Note(entriesNote, most) }

// MostEntries returns what was last set, or Unlimited.
func MostEntries(state *statefile.State) int {
	if most, ok := statefile.Latest[int](state, entriesNote); ok && most > 0 {
		return most
	}
	return Unlimited
}
