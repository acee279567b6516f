package findings

import (
	"fmt"

	"goipm/report/profile"
)

const spreadIO = "Let every rank read or write its own part, with collective MPI-IO, parallel HDF5 or PnetCDF. Or write less often, or from a thread while the ranks go on."

// AsOneRankIO turns a finding of load imbalance into one of file I/O, for work that proves to be its formatting.
func AsOneRankIO(f *Finding) {
	for _, k := range kinds() {
		if k.name == "one_rank_io" {
			f.Kind, f.Title, f.Phrase, f.Advice = k.name, k.title, k.phrase, spreadIO+" Binary data needs no formatting."
		}
	}
}

func fileTime(row *profile.Row) float64 { return float64(row.FileIO) }

// oneRankIO is charged the imbalance that would be gone without the file calls of a few ranks.
func oneRankIO(r *run) (Finding, losses) {
	files := r.Stat(fileTime)
	ranks := r.Ranks(func(row *profile.Row) bool { return fileTime(row) > files.Max/2 })
	if ranks.Len() == 0 || 2*ranks.Len() > len(r.Rows) {
		return Finding{}, losses{}
	}
	f := r.imbalanceSite()
	r.blame(&f, ranks, fileTime)
	f.Evidence = fmt.Sprintf("Rank %d spent %s in file calls, and only %s of %s ranks spent even half as much.",
		files.MaxRank, seconds(files.Max), count(ranks.Len()), count(len(r.Rows)))
	if f.Call != "" {
		f.Evidence += " The others waited mostly in " + f.Call + "."
	}
	f.Advice = spreadIO
	return f, losses{imbalance: r.imbalanceFrom(func(row *profile.Row) float64 { return r.filesLeft * fileTime(row) })}
}
