package profile_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/profile"
)

func TestCommandsAreBoundedInAnyOrderOfMerging(t *testing.T) {
	const ranks = 100
	random := rand.New(rand.NewPCG(1, 2))
	ocean, ice := profile.RankSet{{First: 0, Last: 49}}, profile.RankSet{{First: 50, Last: 99}}
	program := func(rank int) string { return []string{"ocean", "ice"}[rank/50] }
	for _, c := range []struct {
		command func(rank int) string
		want    profile.Commands
	}{
		{func(rank int) string { return program(rank) + " -v" }, profile.Commands{List: []profile.Command{{Text: "ocean -v", Ranks: ocean}, {Text: "ice -v", Ranks: ice}}}},
		{
			func(rank int) string { return fmt.Sprint(program(rank), " ", rank) },
			profile.Commands{Detail: profile.OnlyPrograms, List: []profile.Command{{Text: "ocean", Ranks: ocean}, {Text: "ice", Ranks: ice}}},
		},
		{
			func(rank int) string { return fmt.Sprint("app", rank) },
			profile.Commands{Detail: profile.NoCommands, List: []profile.Command{{Text: "", Ranks: ocean.Union(ice)}}},
		},
	} {
		for count := 1; count < 10; count++ {
			parts := make([]profile.Summary, count)
			for _, rank := range random.Perm(ranks) {
				parts[random.IntN(count)].Add(&profile.Rank{Rank: rank, Job: profile.Job{Command: c.command(rank)}})
			}
			for i := 1; i < count; i++ {
				parts[0].Merge(&parts[i])
			}
			if difference := cmp.Diff(c.want, parts[0].Commands); difference != "" {
				t.Fatal(difference)
			}
		}
	}
}
