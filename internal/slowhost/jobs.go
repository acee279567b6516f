// Package slowhost finds the hosts on which different users' programs compute longer than on others. It compares
// a host only with those that had the same place in the same kind of job, so a program's own imbalance blames none.
// It reads no log and writes no report.
package slowhost

import (
	"net/netip"
	"slices"
	"strings"
)

// The bounds of what Jobs keeps, beside about 100 bytes and the log's name for each job.
const (
	MaxPlaces = 256     // of one job
	MaxHosts  = 1 << 18 // later ones are passed over
	// maxPlacesOfAll take 8 bytes each. Past it, the jobs with the most places give up their last ones.
	maxPlacesOfAll = 1 << 21
)

// Job is how the hosts of one job compared.
type Job struct {
	Log, Machine, User, Program string
	Start                       int64 // Unix seconds
	CoreHours                   float64
	// Kind is equal for the jobs whose Places can be compared one by one: those of one user, program and layout.
	Kind   uint64
	Places []Place // at most MaxPlaces; any first few must be a fair sample
	// Slowest is the host of the rank that computed longest. Busy is that time, and Lead is how much less it was on
	// every other host, both as shares of the runtime.
	Slowest    string
	Busy, Lead float32
	Wanted     bool // only a host that was slow in such a job is Wanted
}

// Place is one host of a job.
type Place struct {
	Host string
	// Longer is the logarithm of its time spent computing, over the median of the job's other hosts.
	Longer float32
	Outer  bool // it is the job's first or last host, to which programs often give more work
}

// Jobs is the evidence. The zero value is empty and ready for Add.
type Jobs struct {
	jobs   []job
	places int // in all jobs
	most   int // places in a job, once maxPlacesOfAll has been reached

	hosts           numbering[hostName]
	users, programs numbering[string]
}

type job struct {
	log                    string
	places                 []place
	kind                   uint64
	start                  int64
	user, program, slowest int32
	coreHours, busy, lead  float32
	outer                  [2]int32 // hosts
	pair, wanted           bool
}

type place struct {
	host   int32 // noHost past MaxHosts
	longer float32
}

const noHost = -1

type hostName struct{ machine, name string }

// numbering gives each distinct value an index.
type numbering[T comparable] struct {
	values  []T
	indices map[T]int32
}

func (n *numbering[T]) index(value T, clone func(T) T) int32 {
	i, known := n.indices[value]
	if !known {
		if n.indices == nil {
			n.indices = map[T]int32{}
		}
		i, value = int32(len(n.values)), clone(value)
		n.values, n.indices[value] = append(n.values, value), i
	}
	return i
}

func (s *Jobs) host(name hostName) int32 {
	if len(s.hosts.values) >= MaxHosts {
		if _, known := s.hosts.indices[name]; !known {
			return noHost
		}
	}
	return s.hosts.index(name, func(h hostName) hostName { return hostName{strings.Clone(h.machine), strings.Clone(h.name)} })
}

// Grow makes room for so many more jobs.
func (s *Jobs) Grow(jobs int) { s.jobs = slices.Grow(s.jobs, jobs) }

// Add takes a job, in any order of time. It keeps none of its memory but Log.
func (s *Jobs) Add(j *Job) {
	if s.most == 0 {
		s.most = MaxPlaces
	}
	kept := job{
		log: j.Log, kind: j.Kind, start: j.Start, coreHours: float32(j.CoreHours), busy: j.Busy, lead: j.Lead, slowest: noHost, outer: [2]int32{noHost, noHost},
		user: s.users.index(j.User, strings.Clone), program: s.programs.index(j.Program, strings.Clone),
		pair: len(j.Places) == 2, wanted: j.Wanted, places: make([]place, min(len(j.Places), s.most)),
	}
	for i := range kept.places {
		kept.places[i] = place{s.host(hostName{j.Machine, j.Places[i].Host}), j.Places[i].Longer}
		if j.Places[i].Outer {
			kept.outer = [2]int32{kept.places[i].host, kept.outer[0]}
		}
		if j.Places[i].Host == j.Slowest {
			kept.slowest = kept.places[i].host
		}
	}
	s.jobs, s.places = append(s.jobs, kept), s.places+len(kept.places)
	for s.places > maxPlacesOfAll && s.most > 2 {
		s.thin()
	}
}

func (s *Jobs) thin() {
	s.most = max(2, s.most*7/8)
	for i := range s.jobs {
		if j := &s.jobs[i]; len(j.places) > s.most {
			s.places, j.places = s.places-len(j.places)+s.most, slices.Clone(j.places[:s.most])
		}
	}
}

// sameHosts maps each host to the one that stands for it: a short name to the full one, where its machine has only one.
func (s *Jobs) sameHosts() []int32 {
	same, full := make([]int32, len(s.hosts.values)), map[hostName]int32{}
	for i, h := range s.hosts.values {
		same[i] = int32(i)
		if short := (hostName{h.machine, shortName(h.name)}); short != h {
			if _, several := full[short]; several {
				full[short] = noHost
			} else {
				full[short] = int32(i)
			}
		}
	}
	for short, host := range full {
		if i, known := s.hosts.indices[short]; known && host != noHost {
			same[i] = host
		}
	}
	return same
}

func shortName(name string) string {
	short, _, dotted := strings.Cut(name, ".")
	if dotted {
		if _, err := netip.ParseAddr(name); err == nil {
			return name
		}
	}
	return short
}
