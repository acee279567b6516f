package runtime

import (
	"math"
	"time"

	"goipm/internal/record/borders"
	"goipm/modules"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// regionTimes lies in the state file. It is of the measured visits alone, and runs while any thread is in one.
// The region's borders.Clock has them all, but an older state has no such clocks.
type regionTimes struct {
	Exits, Wall            uint64
	User, System           time.Duration
	Inside, Since          uint64 // threads in it, and the tick at which the first came
	SinceUser, SinceSystem time.Duration
	Marks                  uint64
}

// The marks of a region.
const (
	byStarter = borders.ByStarter // the thread that started MPI has entered it
	byOther   = borders.ByOther
	doubtful  = 4 // MPI_Pcontrol has entered it, and nothing has left it by its name
)

// Each fills a section.
type (
	regionChunk [224]regionTimes
	clockChunk  [63]borders.Clock
)

type notedRegion struct {
	ID, Parent int
	Name       []byte
}

// negligibleShare of a region's time may be in quick visits, and its CPU times still pass as measured.
const negligibleShare = 1e-3

func allOf[T any](state *statefile.State, kind uint32) (all []T) {
	for _, section := range state.Find(kind) {
		all = append(all, statefile.Slice[T](section.Data)...)
	}
	return all
}

// lastBorder returns the tick of the newest border that started or stopped a clock, or 0.
func lastBorder(state *statefile.State) (tick uint64) {
	for _, clock := range allOf[borders.Clock](state, event.SectionClocks) {
		tick = max(tick, clock.Since)
	}
	return tick
}

// collectRegions fills in the rank's regions, all but their calls, and reports whether some may share a name.
func collectRegions(c *modules.Collection) (renamed bool) {
	byMain := uint64(byStarter)
	if c.State.Main() != c.State.Header.Main {
		byMain |= byOther
	}
	all, clocks := allOf[regionTimes](c.State, event.SectionRegions), allOf[borders.Clock](c.State, event.SectionClocks)
	rank := c.Rank
	rank.Regions = []profile.Region{{Name: profile.NoRegion, Exits: 1, Wall: rank.Wall, User: rank.User, System: rank.System}}
	var doubt float64 // seconds
	for _, noted := range statefile.Notes[notedRegion](c.State, regionNote) {
		if noted.ID != len(rank.Regions) || noted.ID > len(all) || noted.Parent < 0 || noted.Parent >= noted.ID {
			break
		}
		times := all[noted.ID-1]
		region := profile.Region{
			ID: noted.ID, Parent: noted.Parent, Name: string(noted.Name), Exits: int64(times.Exits), Wall: wallUpTo(c, times.Wall, times.Inside, times.Since),
			User: profile.Seconds(times.User.Seconds()), System: profile.Seconds(times.System.Seconds()),
		}
		var unmeasured float64
		if noted.ID <= len(clocks) {
			unmeasured = addQuickVisits(c, &region, &clocks[noted.ID-1])
		}
		if outside := &rank.Regions[0]; region.Parent == 0 && times.Marks&byMain != 0 {
			outside.Wall = max(outside.Wall-region.Wall, 0)
			outside.User = max(outside.User-region.User, 0)
			outside.System = max(outside.System-region.System, 0)
			doubt += unmeasured
		}
		rank.Regions = append(rank.Regions, region)
	}
	rank.Regions[0].EstimatedCPU = doubt > negligibleShare*float64(rank.Regions[0].Wall)
	return nameSwitchedRegions(rank.Regions, all)
}

func wallUpTo(c *modules.Collection, wall, inside, since uint64) profile.Seconds {
	if inside != 0 && c.End > since {
		wall += c.End - since
	}
	return c.Seconds(wall)
}

// addQuickVisits turns a region's measured visits into all of them, and returns the seconds whose CPU time is an estimate.
// Quick visits take time from pcontrol_on and pcontrol_off, whose measured visits enclose them.
func addQuickVisits(c *modules.Collection, region *profile.Region, clock *borders.Clock) float64 {
	wall := wallUpTo(c, clock.Wall, clock.Inside, clock.Since)
	more := wall - region.Wall
	user, system, during := region.User, region.System, region.Wall
	if clock.Shared != 0 && more > 0 {
		user, system, during = profile.Seconds(clock.User)/1e9, profile.Seconds(clock.System)/1e9, c.Seconds(clock.Shared)
	}
	if during > 0 {
		region.User, region.System = max(region.User+user*more/during, 0), max(region.System+system*more/during, 0)
	}
	unmeasured := math.Abs(float64(more))
	region.Exits, region.Wall, region.EstimatedCPU = int64(clock.Exits), wall, unmeasured > negligibleShare*float64(wall)
	return unmeasured
}
