// Package hotspots reads a run's samples as functions and call trees, for
// every format alike. It adds no caller that a sample does not have.
package hotspots

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"goipm/report/profile"
)

// UnknownCallers is shown where a stack was cut.
const UnknownCallers = "(callers unknown)"

// Stack is some samples with their sites: the instruction, then its callers.
type Stack struct {
	profile.StackKey
	profile.SampleTotal
	Sites []profile.SiteKey
}

// Stacks returns a run's stacks in a fixed order. What lies outside main is left out, and is no cut.
func Stacks(s *profile.Summary) []Stack {
	keys := slices.SortedFunc(maps.Keys(s.Samples.Stacks), func(a, b profile.StackKey) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Region, b.Region),
			cmp.Compare(a.Call, b.Call), cmp.Compare(a.Frames, b.Frames), cmp.Compare(number(a.Cut), number(b.Cut)))
	})
	stacks := make([]Stack, len(keys))
	for i, key := range keys {
		stack := Stack{key, *s.Samples.Stacks[key], s.Samples.Sites(key)}
		if depth := depthOfMain(s, stack.Sites); depth >= 0 {
			stack.Sites, stack.Cut = stack.Sites[:depth+1], false
		}
		if stack.Call == "" && InWrapper(s, stack.Sites) {
			stack.Sites, stack.Cut = []profile.SiteKey{{Source: profile.Source{Function: "[goipm]"}}}, false
		}
		if len(stack.Sites) == 0 {
			stack.Sites = []profile.SiteKey{{}}
		}
		stacks[i] = stack
	}
	return stacks
}

func number(flag bool) int {
	if flag {
		return 1
	}
	return 0
}

// Sources returns what lies at a site: the innermost inlined function first,
// and last the one that holds the code. Code without a symbol is named for its file, as "[libmpi.so.40]".
func Sources(s *profile.Summary, site profile.SiteKey) []profile.Source {
	place := s.Places[site]
	if place == nil {
		place = &profile.Place{Source: site.Source}
	}
	if strings.HasSuffix(place.Object.Path, "/goipm/core.so") {
		return []profile.Source{{Function: "[goipm]"}} // Go's functions would pass for the program's
	}
	sources := slices.Clone(s.Inlined[site])
	if len(sources) == 0 {
		sources = []profile.Source{place.Source}
	}
	for i := range sources {
		sources[i].Function = cmp.Or(sources[i].Function, "["+cmp.Or(objectName(place), "unknown")+"]")
	}
	return sources
}

func objectName(place *profile.Place) string {
	if file := fileOf(place); file != "" {
		return path.Base(file)
	}
	return ""
}

// fileOf returns the path of the file that holds a place's code: for a line of Python, its source.
func fileOf(place *profile.Place) string {
	switch {
	case place == nil:
		return ""
	case place.Object.Path == "" && place.Address == 0:
		return place.Source.File
	}
	return place.Object.Path
}

// Symbol tells a function from all others.
type Symbol struct{ Name, Object string }

func functionAt(s *profile.Summary, site profile.SiteKey) Symbol {
	sources := Sources(s, site)
	return Symbol{sources[len(sources)-1].Function, objectName(s.Places[site])}
}

// Function is a function with all that was inlined into it.
type Function struct {
	Symbol
	Self  profile.SampleTotal
	InMPI profile.Seconds // the part of Self.Time
	// InLibraries is the time of the libraries that it called outside MPI, if it is the application's.
	InLibraries profile.Seconds
	// Total includes the functions that it called, as far as their stacks reach it.
	Total profile.Seconds
}

// Computing returns its time outside MPI, with that of the libraries that it called.
func (f Function) Computing() profile.Seconds { return f.Self.Time - f.InMPI + f.InLibraries }

// Spins reports whether its time is all inside MPI, but for a sample at the very border of a call.
func (f Function) Spins() bool { return f.InMPI > 0 && f.Computing() <= f.InMPI/50 }

// Profile is a run's samples by function.
type Profile struct {
	stacks    []Stack
	within    map[string][]int // indices of stacks, by profile.WholeRun and by each region that they lie in
	names     map[profile.SiteKey]Symbol
	libraries map[profile.SiteKey]bool
}

// New reads the samples of s.
func New(s *profile.Summary) *Profile {
	p := &Profile{Stacks(s), map[string][]int{}, map[profile.SiteKey]Symbol{}, map[profile.SiteKey]bool{}}
	for i, stack := range p.stacks {
		for _, path := range profile.Around(stack.Region) {
			p.within[path] = append(p.within[path], i)
		}
		for _, site := range stack.Sites {
			if _, known := p.names[site]; !known {
				p.names[site] = functionAt(s, site)
				p.libraries[site] = isLibraryAt(s, site)
			}
		}
	}
	return p
}

// Functions returns the functions of a region or of profile.WholeRun, the one with most Computing first, and their sum.
func (p *Profile) Functions(region string) (functions []Function, sum profile.SampleTotal) {
	totals := map[Symbol]*Function{}
	seenIn := map[Symbol]int{} // so that recursion counts once
	for _, i := range p.within[region] {
		stack := &p.stacks[i]
		sum.Add(stack.SampleTotal)
		leaf := profile.At(&totals, p.names[stack.Sites[0]])
		if leaf.Self.Add(stack.SampleTotal); stack.InMPI() {
			leaf.InMPI += stack.Time
		} else if routine := slices.IndexFunc(stack.Sites, func(site profile.SiteKey) bool { return !p.libraries[site] }); routine > 0 {
			profile.At(&totals, p.names[stack.Sites[routine]]).InLibraries += stack.Time
		}
		for _, site := range stack.Sites {
			if name := p.names[site]; seenIn[name] != i+1 {
				seenIn[name] = i + 1
				profile.At(&totals, name).Total += stack.Time
			}
		}
	}
	for name, function := range totals {
		function.Symbol = name
		functions = append(functions, *function)
	}
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Computing(), a.Computing()), cmp.Compare(b.Self.Time, a.Self.Time), cmp.Compare(b.Total, a.Total),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Object, b.Object))
	})
	return functions, sum
}

// Node is a function in the call tree. Its time includes its children's.
type Node struct {
	Name     string
	Time     profile.Seconds
	Children map[string]*Node
}

// Tree returns the call tree, and the share of the time whose stacks have a caller or need none.
func (p *Profile) Tree() (root *Node, withCallers float64) {
	root = &Node{Name: "all"}
	for _, stack := range p.stacks {
		node := root
		descend := func(name string) {
			node = profile.At(&node.Children, name)
			node.Name = name
			node.Time += stack.Time
		}
		if root.Time += stack.Time; stack.Cut {
			descend(UnknownCallers)
		}
		for _, site := range slices.Backward(stack.Sites) {
			descend(p.names[site].Name)
		}
		if len(stack.Sites) > 1 || !stack.Cut {
			withCallers += float64(stack.Time)
		}
	}
	if root.Time > 0 {
		withCallers /= float64(root.Time)
	}
	return root, withCallers
}

// Absent says why a run has no samples; "" if it has some.
func Absent(s *profile.Summary) string {
	switch samples, failure := &s.Samples, s.Failure(profile.ModuleSampler); {
	case failure != "":
		return failure
	case len(samples.Stacks) > 0:
		return ""
	case samples.Ranks == 0:
		return "the run was not sampled; set IPM_SAMPLE=100"
	default:
		return cmp.Or(samples.Absent, "the run was too short for a sample; set a high IPM_SAMPLE")
	}
}

func cutShare(s *profile.Summary) float64 {
	var cut, all profile.Seconds
	for _, stack := range Stacks(s) {
		if all += stack.Time; stack.Cut {
			cut += stack.Time
		}
	}
	return float64(cut) / max(float64(all), 1e-9)
}

// Notes returns what a reader must know about the samples, each in lower case and without a full stop.
func Notes(s *profile.Summary) []string {
	samples := &s.Samples
	var notes []string
	if samples.Ranks < len(s.Rows) {
		notes = append(notes, fmt.Sprintf("only %d of %d ranks were sampled", samples.Ranks, len(s.Rows)))
	}
	if samples.Absent != "" {
		notes = append(notes, "some ranks could not be sampled: "+samples.Absent)
	}
	if samples.Lost > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d samples were lost", samples.Lost, samples.Lost+samples.Total().Count))
	}
	if !samples.Asked() && samples.Lost > samples.Total().Count/10 {
		notes = append(notes, "by default only 8 threads of a rank are sampled at a time, so the time of parallel code is too low; IPM_SAMPLE=100 samples all")
	}
	if cut := cutShare(s); !samples.Asked() && cut >= 0.1 {
		notes = append(notes, fmt.Sprintf("%.0f%% of the time is in stacks whose outer callers are not known; IPM_SAMPLE=100 keeps more", 100*cut))
	}
	if samples.UserOnly {
		notes = append(notes, "only user mode was sampled, so time in system calls and page faults is missing")
	}
	if samples.Detail > profile.AllDetail {
		given := []string{"threads", "threads and ranks", "threads, ranks and distant callers", "threads, ranks and callers", "stacks and regions"}
		notes = append(notes, "there were too many different stacks, so their "+given[min(int(samples.Detail), len(given))-1]+" were not kept")
	}
	return notes
}
