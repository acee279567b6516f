// Package clusters groups the ranks that spent their time alike, so that a
// report is as short for 65,536 ranks as for 16.
package clusters

import (
	"cmp"
	"slices"

	"goipm/report/pop"
	"goipm/report/profile"
)

// Most is the largest number of clusters.
const Most = 6

// alike is the share of the runtime by which the ranks of a cluster may differ without its being split.
const alike = 0.05

// Cluster is ranks that behave alike. Its figures are seconds of each rank.
type Cluster struct {
	Ranks profile.RankSet
	// Compute is outside MPI and, where they were measured, file calls and the GPU's runtime.
	Compute, MPI profile.Stat
	// These are means over the ranks. Idle is the part of Compute in which the average thread had no work.
	FileIO, Idle profile.Value
	// GPU is the mean time in the GPU's runtime. It is the zero value in a job without GPUs.
	GPU profile.Value
}

const (
	compute = iota
	mpi
	fileIO
	idle
	gpu
	features
)

type member struct {
	rank  int
	times [features]float64
}

// Of returns the job's clusters, the one that computed and drove its GPUs longest first. There
// are none where the time in MPI was not measured, since it would pass for computing.
func Of(s *profile.Summary) []Cluster {
	if len(s.Rows) == 0 || s.MPIAbsent() != "" {
		return nil
	}
	job := pop.Compute(s, profile.Value{})
	whole := *job.OfPresentRanks()
	members := make([]member, len(s.Rows))
	for i := range s.Rows {
		row := &s.Rows[i]
		t, inFiles := pop.RankTimes(row, whole.MPIOnly), row.FileIO
		if !whole.FileIO.Known { // the ranks that have it would pass for a cluster
			inFiles = 0
		}
		members[i] = member{row.Rank, [features]float64{
			compute: float64(max(t.Work()-t.GPU-inFiles, 0)), mpi: float64(row.MPI), fileIO: float64(inFiles),
			idle: float64(t.Work() - t.GPU - t.Useful()/profile.Seconds(t.Threads)), gpu: float64(t.GPU),
		}}
	}
	groups := [][]member{members}
	for width := alike * float64(s.Wall()); len(groups) < Most; {
		group, feature, extent := widest(groups)
		if !(extent > width) {
			break
		}
		low, high := halve(groups[group], feature)
		groups = slices.Replace(groups, group, group+1, low, high)
	}
	clusters := make([]Cluster, len(groups))
	for i, group := range groups {
		clusters[i] = describe(group, whole)
	}
	slices.SortStableFunc(clusters, func(a, b Cluster) int {
		return cmp.Compare(b.Compute.Mean()+b.GPU.Number, a.Compute.Mean()+a.GPU.Number)
	})
	return clusters
}

func stat(group []member, feature int) profile.Stat {
	var stat profile.Stat
	for _, m := range group {
		stat.Add(m.rank, m.times[feature])
	}
	return stat
}

// widest finds the group and the feature with the largest range. Going by
// range and not by variance gives one odd rank among thousands its own cluster.
func widest(groups [][]member) (group, feature int, extent float64) {
	for g := range groups {
		for f := range features {
			if s := stat(groups[g], f); s.Max-s.Min > extent {
				group, feature, extent = g, f, s.Max-s.Min
			}
		}
	}
	return group, feature, extent
}

// halve cuts a group at the widest gap in a feature, preferring gaps near the middle of its range.
func halve(group []member, feature int) (low, high []member) {
	slices.SortFunc(group, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.times[feature], b.times[feature]), cmp.Compare(a.rank, b.rank))
	})
	least, most := group[0].times[feature], group[len(group)-1].times[feature]
	cut, best := 1, 0.0
	for i := 1; i < len(group); i++ {
		below, above := group[i-1].times[feature], group[i].times[feature]
		if score := (above - below) * min(above-least, most-below); score > best {
			cut, best = i, score
		}
	}
	return group[:cut], group[cut:]
}

func describe(group []member, whole pop.Efficiencies) Cluster {
	ranks := make([]int, len(group))
	for i, m := range group {
		ranks[i] = m.rank
	}
	mean := func(feature int, ofJob profile.Value) profile.Value {
		if !ofJob.Known {
			return ofJob
		}
		return profile.Measured(stat(group, feature).Mean())
	}
	return Cluster{
		Ranks: profile.RanksOf(ranks...), Compute: stat(group, compute), MPI: stat(group, mpi),
		FileIO: mean(fileIO, whole.FileIO), Idle: mean(idle, whole.Additive[pop.Thread]), GPU: mean(gpu, whole.Additive[pop.Offload]),
	}
}
