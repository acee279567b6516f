package runtime

import (
	"slices"
	"strings"

	"goipm/record/event"
	"goipm/report/profile"
)

// MPI_Pcontrol(1) and MPI_Pcontrol(0) put a thread in these regions, whenever it is in no named one.
const (
	switchedOn  = "pcontrol_on"
	switchedOff = "pcontrol_off"
)

// The standard's MPI_Pcontrol(1) has no second argument, and what is left in its place may point to text. So a region
// that MPI_Pcontrol enters is in doubt until it is left by its name. If the program calls MPI_Pcontrol(0) instead, the
// region is set aside, and is reported as switchedOn. Should it be left by name after all, the time since then is its
// own. That time is kept apart in regions whose names end in this and the doubtful one's, which no program's name can.
const whileAside = "\x00"

// Pcontrol follows a call of MPI_Pcontrol. name is "" if its second argument was no text, and is not kept.
func (r *Runtime) Pcontrol(t *event.Thread, level int, name string) {
	r.changeRegion(t, func(s *stack) { r.regions.pcontrol(s, level, name) })
}

func (r *regions) pcontrol(s *stack, level int, name string) {
	switch {
	case level == 0:
		if len(s.frames) > 0 && !slices.ContainsFunc(s.frames, func(f frame) bool { return !r.inDoubt(f) }) {
			s.aside = r.names[s.frames[0].region]
			r.unwind(s, 0)
		}
		r.switchTo(s, switchedOff)
	case level == 1 && name == "":
		r.switchTo(s, switchedOn)
	case level == 1:
		r.enterNamed(s, name)
		if f := s.frames[len(s.frames)-1]; f.shown && r.times[f.region].Exits == 0 {
			r.times[f.region].Marks |= doubtful
		}
	case level == -1 && name != "":
		r.leaveNamed(s, name)
	}
}

func (r *regions) inDoubt(f frame) bool { return r.times[f.region].Marks&doubtful != 0 }

func (r *regions) switchTo(s *stack, mode string) {
	if r.switched = r.switched || mode == switchedOff; s.mode != mode {
		s.mode = mode
		r.suspendSwitch(s)
	}
	r.resumeSwitch(s)
}

func (s *stack) isSwitched() bool { return len(s.frames) == 1 && s.frames[0].switched }

func (r *regions) suspendSwitch(s *stack) {
	if s.isSwitched() {
		r.unwind(s, 0)
	}
}

func (r *regions) resumeSwitch(s *stack) {
	if len(s.frames) > 0 || s.mode == "" {
		return
	}
	name := s.mode
	if s.aside != "" {
		name += whileAside + s.aside
	}
	r.enter(s, name)
	s.frames[0].switched = true
}

// enterNamed keeps a named region at the top level, where it is shown without IPM_NESTED_REGIONS.
func (r *regions) enterNamed(s *stack, name string) {
	r.suspendSwitch(s)
	r.enter(s, name)
}

func (r *regions) leaveNamed(s *stack, name string) {
	if name == s.aside && !s.has(name) {
		r.times[r.ids[regionKey{0, name}]].Marks &^= doubtful
		s.aside = ""
		r.suspendSwitch(s)
	} else {
		r.leave(s, name)
	}
	r.resumeSwitch(s)
}

// nameSwitchedRegions gives the regions that were in doubt their final names, and reports whether any has changed.
func nameSwitchedRegions(regions []profile.Region, times []regionTimes) (changed bool) {
	if !slices.ContainsFunc(regions, func(r profile.Region) bool { return strings.HasPrefix(r.Name, switchedOff) }) {
		return false
	}
	nameless := map[string]bool{}
	for id := 1; id < len(regions); id++ {
		region := &regions[id]
		mode, aside, apart := strings.Cut(region.Name, whileAside)
		switch {
		case apart && nameless[aside]:
			region.Name = mode
		case apart:
			region.Name, region.Exits = aside, 0
		case region.Parent == 0 && times[id-1].Marks&doubtful != 0:
			nameless[region.Name], region.Name = true, switchedOn
		default:
			continue
		}
		changed = true
	}
	return changed
}
