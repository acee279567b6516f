package workload

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"goipm/internal/slowhost"
	"goipm/report/pop"
	"goipm/report/profile"
)

// HostTimes is how long a job's hosts computed beside one another. It has at most 256 of them, in 8 bytes each.
// See slowhost.Job for the fields.
type HostTimes struct {
	Machine    string
	Kind       uint64
	Hosts      []int32 // indices into Job.Hosts
	Longer     []float32
	Slowest    int32 // likewise
	Busy, Lead float32
}

// hostLoad is the ranks of a job on one host.
type hostLoad struct {
	index        int32
	class        hostClass
	placement    uint64 // a hash of its ranks' numbers
	sum, longest float64
}

// hostClass is what hosts must have in common for their times to be compared.
type hostClass struct {
	ranks, threads, cpus int
	programs             uint64 // the sum of a hash for each rank
}

// hostTimesOf returns nil for a job that says nothing of its hosts.
func hostTimesOf(s *profile.Summary, job *Job) *HostTimes {
	if strings.Count(string(job.Hosts), "\n") < 2 || !job.Complete || job.NoCalls || job.Start == 0 || s.Failure(profile.ModuleIO, profile.ModuleGPU) != "" {
		return nil
	}
	all := hostLoads(s, job.Hosts)
	loads := largestClass(all)
	if len(loads) < 2 {
		return nil
	}
	logs := make([]float64, len(loads))
	for i, load := range loads {
		logs[i] = math.Log(load.sum / float64(load.class.ranks))
	}
	slices.Sort(logs)
	// Less computing than this is mostly start-up, or the error of the other times.
	const leastSeconds, leastShare = 1, 0.05
	if median := math.Exp(logs[len(logs)/2]); !(median >= max(leastSeconds, leastShare*float64(job.Runtime))) || math.IsInf(logs[0]+logs[len(logs)-1], 0) {
		return nil
	}
	times := &HostTimes{Machine: kept(s.Job.Machine)}
	// Jobs of one kind keep the same places in the same order, and other kinds keep others.
	kind := fmt.Appendf(nil, "%q %q %q %d %d %v", times.Machine, job.User, job.Application, job.Ranks, len(all), loads[0].class)
	for _, load := range loads {
		kind = binary.LittleEndian.AppendUint64(kind, load.placement)
	}
	times.Kind = xxhash.Sum64(kind)
	for i := range loads {
		loads[i].placement = mixed(loads[i].placement, times.Kind)
	}
	slices.SortFunc(loads, func(a, b hostLoad) int { return cmp.Compare(a.placement, b.placement) })
	for _, load := range loads[:min(len(loads), slowhost.MaxPlaces)] {
		own := math.Log(load.sum / float64(load.class.ranks))
		times.Hosts, times.Longer = append(times.Hosts, load.index), append(times.Longer, float32(own-slowhost.MedianWithout(logs, own)))
	}
	slices.SortFunc(all, func(a, b hostLoad) int { return cmp.Compare(b.longest, a.longest) })
	runtime := max(float64(job.Runtime), all[0].longest)
	times.Slowest, times.Busy, times.Lead = all[0].index, float32(all[0].longest/runtime), float32((all[0].longest-all[1].longest)/runtime)
	return times
}

func mixed(a, b uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], a)
	binary.LittleEndian.PutUint64(both[8:], b)
	return xxhash.Sum64(both[:])
}

// hostLoads returns nil if a rank has no host, or if its computing cannot be told from waiting for a GPU.
func hostLoads(s *profile.Summary, hosts HostNames) []hostLoad {
	var loads []hostLoad
	indices := map[string]int{}
	for i, name := range hosts.All() {
		indices[name], loads = i, append(loads, hostLoad{index: int32(i)})
	}
	var load *hostLoad
	for i := range s.Rows {
		row := &s.Rows[i]
		if row.Host == "" || row.MPIOff || row.GPUs.Unseen != "" || row.GPU != "" && !row.GPUs.Timed {
			return nil
		}
		if i == 0 || row.Host != s.Rows[i-1].Host {
			load = &loads[indices[hostName(row)]]
		}
		computing := float64(max(pop.RankTimes(row, true).Serial-row.FileIO, 0))
		load.sum, load.longest, load.placement = load.sum+computing, max(load.longest, computing), mixed(load.placement, uint64(row.Rank))
		load.class = hostClass{load.class.ranks + 1, load.class.threads + row.Team.Threads, row.HostCPUs, load.class.programs + programOf(s, row.Rank)}
	}
	return loads
}

// programOf tells apart the programs of a job that has several.
func programOf(s *profile.Summary, rank int) uint64 {
	for _, command := range s.Commands.List {
		if command.Ranks.Has(rank) {
			program, _, _ := strings.Cut(command.Text, " ")
			return xxhash.Sum64String(program[strings.LastIndexByte(program, '/')+1:])
		}
	}
	return 0
}

// largestClass returns a copy of the hosts that are like the most others.
func largestClass(loads []hostLoad) []hostLoad {
	counts := map[hostClass]int{}
	var largest hostClass
	for _, load := range loads {
		if counts[load.class]++; counts[load.class] > counts[largest] {
			largest = load.class
		}
	}
	return slices.DeleteFunc(slices.Clone(loads), func(load hostLoad) bool { return load.class != largest })
}
