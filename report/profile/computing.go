package profile

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// The bounds of a Computing.
const (
	mostComputingStacks = 1 << 13 // the rest lose their instruction
	mostComputingFrames = 1 << 16 // the rest lose their callers
	mostComputingPaths  = 64
	mostStretches       = 1 << 12
)

// Computing is where one rank's main thread spent its time outside MPI. Only the
// ranks of Timing.Details have one, so its bounds do not depend on the job's size.
type Computing struct {
	Sites     []SiteKey
	Stacks    []ComputingStack
	Stretches []ComputingStretches
	Paths     []ComputingPath // those that the most computing leads up to
}

// ComputingStack is a Stack of a Computing.
type ComputingStack struct {
	Sites      []int32 // indices into Computing.Sites
	Stretch    int     // from 1; 0 if that is not known
	BeforeSend bool
	DeviceIdle bool
	SampleTotal
}

// ComputingStretches is a Stretches as the whole job knows it.
type ComputingStretches struct {
	End                SiteCall
	Path               uint64 // a hash of the call's path
	Length, Waited     int
	Count              int64
	Computing, Waiting Seconds
}

// ComputingPath is the computing before the calls of one path.
type ComputingPath struct {
	Call   string
	Sites  []int32 // indices into Computing.Sites, the call's own first
	Path   uint64  // a hash of them
	Before Seconds
	Spread Seconds // as in SiteTiming
}

// Keys returns some of c.Sites.
func (c *Computing) Keys(sites []int32) []SiteKey {
	keys := make([]SiteKey, len(sites))
	for i, site := range sites {
		keys[i] = c.Sites[site]
	}
	return keys
}

type computingDigest struct {
	Computing
	r       *Rank
	numbers map[int]int32
}

func digestComputing(r *Rank) Computing {
	d := computingDigest{r: r, numbers: map[int]int32{}}
	d.addPaths()
	if r.Samples != nil {
		d.addSamples(r.Samples)
	}
	return d.Computing
}

func (d *computingDigest) number(sites []int) (numbers []int32) {
	for _, site := range sites {
		n, known := d.numbers[site]
		if !known {
			n = int32(len(d.Sites))
			d.numbers[site], d.Sites = n, append(d.Sites, d.r.Key(site))
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func (d *computingDigest) path(site, path int) (sites []int, hash uint64) {
	sites, _ = d.r.AppendPath(nil, site, path)
	for _, site := range sites {
		hash = hash*31 + d.r.Key(site).hash()
	}
	return sites, hash
}

func (d *computingDigest) addPaths() {
	type place struct {
		call       string
		site, path int
	}
	var order []place
	digests := map[place]*siteDigest{}
	for i := range d.r.Entries {
		if e := &d.r.Entries[i]; e.Thread == 0 && e.Site != 0 && e.Before > 0 && timed(e) {
			at := place{e.Call, e.Site, e.Path}
			if digests[at] == nil {
				order = append(order, at)
			}
			At(&digests, at).add(e)
		}
	}
	slices.SortStableFunc(order, func(a, b place) int { return cmp.Compare(digests[b].before, digests[a].before) })
	for _, at := range order[:min(len(order), mostComputingPaths)] {
		sites, hash := d.path(at.site, at.path)
		timing := digests[at].finish(d.r.Rank)
		d.Paths = append(d.Paths, ComputingPath{at.call, d.number(sites), hash, digests[at].before, min(timing.Spread, timing.AboveLeast)})
	}
}

// possible reports whether one thread can have spent so long in the run. A sample stands for a whole period, so it leaves room.
func (d *computingDigest) possible(time Seconds) bool { return time >= 0 && time <= 2*d.r.Wall }

func (d *computingDigest) addSamples(samples *Samples) {
	const mostSamples = 1 << 40 // of a stack, so that no sum overflows
	for _, s := range samples.Stretches[:min(len(samples.Stretches), mostStretches)] {
		_, hash := d.path(s.Site, s.Path)
		if s.Count < 0 || !d.possible(s.Computing) || !d.possible(s.Waiting) {
			s.Count, s.Computing, s.Waiting = 0, 0, 0
		}
		d.Stretches = append(d.Stretches, ComputingStretches{
			SiteCall{d.r.Key(s.Site), s.Call}, hash, s.Length, min(max(s.Waited, 0), WaitLevels-1), s.Count, s.Computing, s.Waiting,
		})
	}
	var own []*Stack
	for i := range samples.Stacks {
		if s := &samples.Stacks[i]; s.Thread == 0 && (s.Call == "" || strings.HasPrefix(s.Call, "MPI_File_")) && s.Count > 0 && s.Count < mostSamples && d.possible(s.Time) {
			own = append(own, s)
		}
	}
	slices.SortStableFunc(own, func(a, b *Stack) int { return cmp.Compare(b.Time, a.Time) })
	type key struct {
		sites                  string
		stretch                int
		beforeSend, deviceIdle bool
	}
	index, frames := map[key]int{}, 0
	var text []byte
	for _, s := range own {
		sites, k := s.Sites, key{deviceIdle: s.DeviceIdle}
		if s.Stretch > 0 && s.Stretch <= len(d.Stretches) {
			k.stretch, k.beforeSend = s.Stretch, s.BeforeSend
		}
		if len(d.Stacks) >= mostComputingStacks {
			sites = nil
		} else if frames+len(sites) > mostComputingFrames {
			sites = sites[:min(len(sites), 1)]
		}
		text = text[:0]
		for _, site := range sites {
			text = binary.AppendVarint(text, int64(site))
		}
		k.sites = string(text)
		i, known := index[k]
		if !known {
			i, frames = len(d.Stacks), frames+len(sites)
			index[k], d.Stacks = i, append(d.Stacks, ComputingStack{Sites: d.number(sites), Stretch: k.stretch, BeforeSend: k.beforeSend, DeviceIdle: k.deviceIdle})
		}
		d.Stacks[i].Add(SampleTotal{Count: s.Count, Time: s.Time})
	}
}

// Computings returns the ranks that have a Computing.
func (s *Summary) Computings() []RankDetail {
	if len(s.Timing.Alone.Stacks) > 0 && len(s.Rows) == 1 {
		return []RankDetail{{Rank: s.Rows[0].Rank, Wall: s.Rows[0].Wall, Computing: s.Timing.Alone}}
	}
	return s.Timing.Details
}
