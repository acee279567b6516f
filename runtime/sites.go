package runtime

import (
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// longestText cuts the function and file of a named site, which generated code chooses freely.
const longestText = 256

type namedSite struct {
	Number uint64
	Source profile.Source
}

// NameSite returns the site that stands for a place without an address, or 0 if there are too many.
func (r *Runtime) NameSite(source profile.Source) uint64 {
	source.Function, source.File = source.Function[:min(len(source.Function), longestText)], source.File[max(len(source.File)-longestText, 0):]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sites+1 >= event.FirstFrame || !r.state.Note(siteNote, namedSite{r.sites + 1, source}) {
		return 0
	}
	r.sites++
	return r.sites
}

// siteKeys names run-time addresses while the job runs.
func (r *Runtime) siteKeys() func(address uint64) profile.SiteKey {
	rank := &profile.Rank{}
	index := newSiteIndex(r.state, rank)
	return func(address uint64) profile.SiteKey { return rank.Key(index.site(address)) }
}

// siteIndex fills a rank's Sites and Objects with those that are asked for.
type siteIndex struct {
	rank    *profile.Rank
	loaded  []notedObject
	named   map[uint64]profile.Source
	sites   map[uint64]int
	objects map[profile.Object]int
}

func newSiteIndex(state *statefile.State, rank *profile.Rank) *siteIndex {
	index := &siteIndex{
		rank: rank, loaded: statefile.Notes[notedObject](state, objectNote),
		named: map[uint64]profile.Source{}, sites: map[uint64]int{0: 0}, objects: map[profile.Object]int{},
	}
	for _, site := range statefile.Notes[namedSite](state, siteNote) {
		index.named[site.Number] = site.Source
	}
	forgetNamesakes(index.loaded)
	if state.Header.Closed == 0 { // another library may lie there by now, and not yet have been noted
		index.loaded = append(index.loaded, statefile.Notes[notedObject](state, vacatedNote)...)
	}
	rank.Sites = []profile.Site{{Object: -1}}
	return index
}

func (x *siteIndex) site(address uint64) int {
	number, known := x.sites[address]
	if known {
		return number
	}
	if len(x.sites) >= profile.MaxPlaces {
		x.rank.Warn("there were too many different sites; the rest count as the unknown site")
		return 0
	}
	if site, ok := x.locate(address); ok {
		number = len(x.rank.Sites)
		x.rank.Sites = append(x.rank.Sites, site)
	}
	x.sites[address] = number
	return number
}

func (x *siteIndex) locate(address uint64) (profile.Site, bool) {
	if source, ok := x.named[address]; ok {
		return profile.Site{Object: -1, Source: source}, true
	}
	var home *notedObject
	for i := range x.loaded {
		if object := &x.loaded[i]; object.Start <= address && address < object.End {
			if home != nil {
				return profile.Site{}, false // one library took another's place, and either may be meant
			}
			home = object
		}
	}
	if home == nil {
		return profile.Site{}, false
	}
	object := home.file()
	number, known := x.objects[object]
	if !known {
		number = len(x.rank.Objects)
		x.objects[object] = number
		x.rank.Objects = append(x.rank.Objects, object)
	}
	return profile.Site{Object: number, Address: address - home.Bias}, true
}
