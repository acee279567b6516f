package clusters

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/profile"
)

// job runs for 100 seconds, with a second of noise in each rank's MPI time.
func job(size int, shape func(row *profile.Row)) *profile.Summary {
	random := rand.New(rand.NewPCG(1, 1))
	s := &profile.Summary{Job: profile.Job{Format: profile.Format, Size: size}}
	for rank := range size {
		row := profile.Row{Rank: rank, Wall: 100, MPI: 50}
		shape(&row)
		row.MPI += profile.Seconds(random.Float64())
		s.Rows = append(s.Rows, row)
	}
	return s
}

func names(clusters []Cluster) []string {
	var names []string
	for _, c := range clusters {
		names = append(names, c.Ranks.String())
	}
	return names
}

func TestRanksAreGroupedByHowTheySpentTheirTime(t *testing.T) {
	for _, c := range []struct {
		shape func(*profile.Row)
		want  []string
	}{
		{func(*profile.Row) {}, []string{"0-65535"}},
		{func(row *profile.Row) {
			if row.Rank == 777 {
				row.MPI = 2
			} else if row.Rank >= 60000 {
				row.MPI = 70
			}
		}, []string{"777", "0-776, 778-59999", "60000-65535"}},
		{func(row *profile.Row) {
			if row.Rank == 0 {
				row.FileIO = 20
			}
		}, []string{"1-65535", "0"}},
	} {
		if diff := cmp.Diff(c.want, names(Of(job(65536, c.shape)))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRanksWithIdleThreadsStandApart(t *testing.T) {
	clusters := Of(job(4, func(row *profile.Row) {
		row.Team = profile.Team{Threads: 2, Parallel: 40, Useful: profile.Seconds(80 - 40*(row.Rank/2))}
	}))
	if len(clusters) != 2 || clusters[0].Ranks.Len() != 2 || clusters[0].Ranks.Has(1) == clusters[0].Ranks.Has(2) {
		t.Errorf("got %v, want 0-1 and 2-3", names(clusters))
	}
}

func TestAGradientGivesFewClustersThatHoldEveryRankOnce(t *testing.T) {
	clusters := Of(job(4096, func(row *profile.Row) { row.MPI = profile.Seconds(row.Rank) / 50 }))
	var all profile.RankSet
	members := 0
	for _, c := range clusters {
		all, members = all.Union(c.Ranks), members+c.Ranks.Len()
	}
	if len(clusters) != Most || all.String() != "0-4095" || members != 4096 {
		t.Errorf("got %d clusters of %d ranks: %v", len(clusters), members, all)
	}
}

func TestWhatTheJobDidNotMeasureNoClusterHas(t *testing.T) {
	c := Of(job(2, func(row *profile.Row) { row.Unseen = "threads ran" }))[0]
	if c.FileIO.Known || c.Idle.Known {
		t.Errorf("got %+v and %+v", c.FileIO, c.Idle)
	}
}
