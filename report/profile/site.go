package profile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Key returns the job-wide name of r.Sites[site].
func (r *Rank) Key(site int) SiteKey {
	place := r.place(site)
	if place.Object == (Object{}) && place.Address == 0 {
		return SiteKey{Source: place.Source}
	}
	return SiteKey{Object: cmp.Or(place.Object.BuildID, place.Object.Path), Address: place.Address}
}

func (r *Rank) place(site int) Place {
	if site <= 0 || site >= len(r.Sites) {
		return Place{}
	}
	s := &r.Sites[site]
	place := Place{Address: s.Address, Source: s.Source}
	if s.Object >= 0 && s.Object < len(r.Objects) && (s.Address != 0 || s.Source == Source{}) {
		place.Object = r.Objects[s.Object]
	}
	return place
}

// Register enters r.Sites[site] in s.Places and returns its key. Once there
// are MaxPlaces, a new site is the unknown site.
func (s *Summary) Register(r *Rank, site int) SiteKey {
	key := r.Key(site)
	if key == (SiteKey{}) || s.addPlace(key, r.place(site)) {
		return key
	}
	return SiteKey{}
}

// addPlace reports whether there was room.
func (s *Summary) addPlace(key SiteKey, place Place) bool {
	known := s.Places[key]
	switch {
	case known == nil && len(s.Places) >= MaxPlaces:
		s.Warn(foldedSites)
		return false
	case known == nil:
		*At(&s.Places, key) = place
	case known.Source == Source{}:
		known.Source = place.Source
	}
	return true
}

// Describe names a site for people: "solve solver.c:26", or "app+0x1a2b".
func (s *Summary) Describe(site SiteKey) string {
	place := Place{Object: Object{Path: site.Object}, Address: site.Address, Source: site.Source}
	if known := s.Places[site]; known != nil {
		place = *known
	}
	return place.String()
}

// String names the place for people. One without a line has its address, since
// a function may make many calls.
func (p Place) String() string {
	where := ""
	switch {
	case p.Source.File != "" && p.Source.Line > 0:
		where = fmt.Sprintf("%s:%d", path.Base(p.Source.File), p.Source.Line)
	case p.Object.Path != "":
		where = fmt.Sprintf("%s+%#x", path.Base(p.Object.Path), p.Address)
	case p.Address != 0:
		where = fmt.Sprintf("%#x", p.Address)
	case p.Source.File != "":
		where = path.Base(p.Source.File)
	}
	return cmp.Or(strings.TrimSpace(p.Source.Function+" "+where), "unknown site")
}

// Compare orders keys, so that what is drawn from a map comes out the same each time.
func (k SiteKey) Compare(other SiteKey) int {
	return cmp.Or(cmp.Compare(k.Object, other.Object), cmp.Compare(k.Address, other.Address),
		cmp.Compare(k.Source.File, other.Source.File), cmp.Compare(k.Source.Line, other.Source.Line),
		cmp.Compare(k.Source.Function, other.Source.Function))
}

// Compare orders keys by site, then by function.
func (k SiteCall) Compare(other SiteCall) int {
	return cmp.Or(k.Site.Compare(other.Site), cmp.Compare(k.Call, other.Call))
}

// SitesByTime returns the keys of s.Sites, the one that took longest first.
func (s *Summary) SitesByTime() []SiteCall {
	return slices.SortedFunc(maps.Keys(s.Sites), func(a, b SiteCall) int {
		return cmp.Or(cmp.Compare(s.Sites[b].Time.Sum, s.Sites[a].Time.Sum), a.Compare(b))
	})
}

// SameLine returns the function that gives one key to all the sites of one
// line of source, which a compiler may have copied many times. A Summary keeps
// them apart, so that no figure depends on whether the binary was at hand.
func (s *Summary) SameLine() func(SiteKey) SiteKey {
	first := map[Source]SiteKey{}
	for key, place := range s.Places {
		if known, ok := first[place.Source]; place.Source.Line > 0 && (!ok || key.Compare(known) < 0) {
			first[place.Source] = key
		}
	}
	return func(key SiteKey) SiteKey {
		if place := s.Places[key]; place != nil && place.Source.Line > 0 {
			return first[place.Source]
		}
		return key
	}
}

// SiteTotal is the calls of one function from one line of source.
type SiteTotal struct {
	SiteCall
	// Where sites were merged, Time.Min and Time.Max are those of one rank only
	// if MinRank and MaxRank are not -1; else they are bounds.
	CallTotal
}

// MergedSites returns s.Sites as reports list them: those of one line of
// source as one, and the one that took longest first.
func (s *Summary) MergedSites() []SiteTotal {
	same := s.SameLine()
	var merged []SiteTotal
	index := map[SiteCall]int{}
	for _, key := range s.SitesByTime() {
		total := s.Sites[key]
		key.Site = same(key.Site)
		if i, ok := index[key]; ok {
			time := merged[i].Time.plus(total.Time, len(s.Rows))
			merged[i].Merge(total)
			merged[i].Time = time
		} else {
			index[key], merged = len(merged), append(merged, SiteTotal{key, *total})
		}
	}
	slices.SortStableFunc(merged, func(a, b SiteTotal) int { return cmp.Compare(b.Time.Sum, a.Time.Sum) })
	return merged
}

// plus describes the sum of two quantities of the same ranks, as far as it can be known.
func (s Stat) plus(other Stat, ranks int) Stat {
	sum := Stat{N: max(s.N, other.N), Sum: s.Sum + other.Sum, Min: min(s.Min, other.Min), Max: s.Max + other.Max, MinRank: -1, MaxRank: -1}
	if s.N == ranks && other.N == ranks {
		if sum.Min = s.Min + other.Min; s.MinRank == other.MinRank {
			sum.MinRank = s.MinRank
		}
	}
	if s.MaxRank == other.MaxRank {
		sum.MaxRank = s.MaxRank
	}
	return sum
}
