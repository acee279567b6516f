package profile

import (
	"cmp"
	"slices"
)

// MaxLinks bounds a Traffic to 256 MB.
const MaxLinks = 1 << 23

// Traffic is the point-to-point and one-sided data between world ranks, each
// message once. It grows with the number of pairs, so it is no part of a
// Summary and is built only when a log is read.
type Traffic struct {
	// Unplaced counts the messages that are in no link: their peer was folded
	// or lies outside the job, or there were more than MaxLinks pairs.
	Unplaced int64

	links  []Link
	sorted bool
}

// Link is what one rank sent to another.
type Link struct {
	From, To        int
	Messages, Bytes int64
}

// Add takes in one rank's messages. A message counts where it was started, so
// receives are not looked at.
func (t *Traffic) Add(r *Rank) {
	first := len(t.links)
	full := first >= MaxLinks
	for i := range r.Entries {
		e := &r.Entries[i]
		if e.Flow != Sends && e.Flow != Puts && e.Flow != Gets || e.Peer == NoPeer || e.Count == 0 {
			continue
		}
		if e.Peer < 0 || full {
			t.Unplaced += e.Count
			continue
		}
		link := Link{From: r.Rank, To: e.Peer, Messages: e.Count, Bytes: max(e.Bytes, 0)}
		if e.Flow == Gets {
			link.From, link.To = link.To, link.From
		}
		t.links = append(t.links, link)
	}
	t.links = t.links[:first+len(coalesce(t.links[first:]))]
	t.sorted = false
}

// Links returns the pairs that exchanged messages, sorted by From and To.
// The caller must not change them.
func (t *Traffic) Links() []Link {
	if t == nil {
		return nil
	}
	if !t.sorted {
		t.links, t.sorted = coalesce(t.links), true
	}
	return t.links
}

// coalesce sorts links in place and sums those of the same pair.
func coalesce(links []Link) []Link {
	slices.SortFunc(links, func(a, b Link) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	out := links[:0]
	for _, link := range links {
		if n := len(out); n > 0 && out[n-1].From == link.From && out[n-1].To == link.To {
			out[n-1].Messages += link.Messages
			out[n-1].Bytes += link.Bytes
		} else {
			out = append(out, link)
		}
	}
	return out
}
