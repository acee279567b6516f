package posixio

import (
	"cmp"
	"slices"

	"goipm/modules"
	"goipm/record/iostate"
	"goipm/report/profile"
)

type uses = [iostate.Uses]iostate.Tally

// addFiles names the busiest files in c.Rank.IO, and folds the rest.
func addFiles(c *modules.Collection, state *iostate.State, pending []iostate.Entry) {
	others := state.Others
	named := make([]uses, iostate.Files)
	for place := range named {
		named[place] = state.Files[place].Uses
	}
	for _, entry := range pending {
		use, place := iostate.Key(entry.Key).Use(), entry.File%iostate.Files
		switch entry.File {
		case iostate.NoFile:
		case state.Files[place].Id:
			named[place][use].Add(entry.Tally)
		default:
			others[use].Add(entry.Tally)
		}
	}

	io := c.Rank.IO
	io.Distinct, io.Others = max(int64(state.Distinct), 0), fileUse(c, others)
	for place, tallies := range named {
		if file := &state.Files[place]; tallies != (uses{}) {
			io.Files = append(io.Files, profile.IOFile{Path: file.Name(), FileUse: fileUse(c, tallies), Partial: file.Partial != 0})
		}
	}
	slices.SortFunc(io.Files, func(a, b profile.IOFile) int {
		return cmp.Or(cmp.Compare(b.Busyness(), a.Busyness()), cmp.Compare(a.Path, b.Path))
	})
	kept := min(len(io.Files), namedFiles)
	for _, file := range io.Files[kept:] {
		io.Others.Add(file.FileUse)
	}
	io.Files = io.Files[:kept]
}

func fileUse(c *modules.Collection, tallies uses) (use profile.FileUse) {
	use.Reads, use.BytesRead, use.ReadTime = figures(c, tallies[iostate.Reads])
	use.Writes, use.BytesWritten, use.WriteTime = figures(c, tallies[iostate.Writes])
	use.OtherCalls, _, use.OtherTime = figures(c, tallies[iostate.Manages])
	return use
}
