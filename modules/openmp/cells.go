package openmp

import (
	"maps"
	"slices"

	"goipm/record/event"
	"goipm/record/ompstate"
	"goipm/record/statefile"
)

// settled returns a copy of each section of cells, by its index, with what was in progress counted up to now.
func settled(state *statefile.State, now uint64) map[int][]ompstate.Cell {
	inMPI := map[uint32]uint64{}
	for _, thread := range state.Threads() {
		inMPI[thread.Slot] = thread.Mpi
	}
	sections := map[int][]ompstate.Cell{}
	for _, section := range state.Find(ompstate.SectionCells) {
		var cells []ompstate.Cell
		for _, cell := range statefile.Slice[ompstate.Cell](section.Data) {
			if cell.Size == 0 {
				break
			}
			settle(&cell, now, inMPI[cell.Slot])
			cells = append(cells, cell)
		}
		sections[section.Index] = cells
	}
	return sections
}

func settle(cell *ompstate.Cell, now, inMPI uint64) {
	if cell.Since != 0 && cell.Activity < ompstate.Activities {
		cell.Ticks[cell.Activity] += less(now, cell.Since)
		if cell.Activity == ompstate.Useful {
			cell.Mpi += less(inMPI, cell.Mark)
		}
	}
	if cell.Began != 0 {
		cell.Wall += less(now, cell.Began)
	}
}

// LastTick returns the newest sign of life in the parallel regions, or 0.
func LastTick(state *statefile.State) uint64 {
	var last uint64
	for _, cells := range settled(state, 0) {
		for i := range cells {
			last = max(last, cells[i].Since, cells[i].Ended)
		}
	}
	return last
}

// split returns the cells' totals before the window and within it.
func split(state *statefile.State, end uint64) (early, window []ompstate.Cell) {
	before := map[int][]ompstate.Cell{}
	for _, section := range state.Find(ompstate.SectionEarly) {
		before[section.Index] = statefile.Slice[ompstate.Cell](section.Data)
	}
	sections := settled(state, end)
	for _, index := range slices.Sorted(maps.Keys(sections)) {
		for i, cell := range sections[index] {
			if !plausible(&cell) {
				continue
			}
			if i < len(before[index]) && plausible(&before[index][i]) {
				early = append(early, before[index][i])
				subtract(&cell, &before[index][i])
			}
			window = append(window, cell)
		}
	}
	return early, window
}

// plausible keeps a damaged file from making a reader allocate without bound.
func plausible(cell *ompstate.Cell) bool {
	return cell.Number < cell.Size && cell.Number < event.MaxThreads
}

func subtract(cell, early *ompstate.Cell) {
	for activity := range cell.Ticks {
		cell.Ticks[activity] = less(cell.Ticks[activity], early.Ticks[activity])
	}
	cell.Entries = less(cell.Entries, early.Entries)
	cell.Mpi = less(cell.Mpi, early.Mpi)
	cell.Wall = less(cell.Wall, early.Wall)
	cell.Serial = less(cell.Serial, early.Serial)
}

// less is a - b, or 0. A cell may be read while its thread is changing it.
func less(a, b uint64) uint64 { return a - min(a, b) }
