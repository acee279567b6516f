package counters

import "goipm/report/profile"

// negligible is the share of time below which a count still passes as exact.
const negligible = 1e-3

func (r row) add(other row) {
	for i := range other {
		r[i] += other[i]
	}
}

func (r row) ticks() (sum float64) {
	for number := range bins {
		sum += r.bin(number)[usefulTicks] + r.bin(number)[otherTicks]
	}
	return sum
}

// usage is a counter's sum, and for how long it was enabled and running.
type usage struct{ count, enabled, running float64 }

func (t plannedTerm) in(bin []float64) usage {
	words := bin[binHead:]
	if t.Group == noGroup {
		return usage{words[t.Word], 1, 1}
	}
	return usage{words[t.Word], words[t.Group+enabledWord], words[t.Group+runningWord]}
}

func (t plannedTerm) inAll(r row) (sum usage) {
	for number := range bins {
		u := t.in(r.bin(number))
		sum = usage{sum.count + u.count, sum.enabled + u.enabled, sum.running + u.running}
	}
	return sum
}

// byBin returns a counter's counts in a region: scaled to the time that it was
// enabled, and without the cost of reading. Where it never ran, it is given
// its rate in the rest of the region, or else in the whole run.
func (p *plan) byBin(t plannedTerm, r, whole row) (counts [bins]float64) {
	for number := range counts {
		bin := r.bin(number)
		for _, u := range []usage{t.in(bin), t.inAll(r), t.inAll(whole)} {
			if u.running > 0 {
				counts[number] = max(u.count*(t.in(bin).enabled/u.running)-bin[ownReadings]*p.Cost[t.Word], 0)
				break
			}
		}
	}
	return counts
}

// rates are counts in a tick of useful time and of other time.
type rates struct{ useful, other float64 }

// ratesIn solves for the rates that explain the two bins that are nearly pure.
func ratesIn(r row, counts [bins]float64) (rates, bool) {
	a, b := r.bin(mostlyUseful), r.bin(mostlyOther)
	determinant := a[usefulTicks]*b[otherTicks] - a[otherTicks]*b[usefulTicks]
	if determinant <= 0 {
		return rates{}, false
	}
	return rates{
		useful: max(counts[mostlyUseful]*b[otherTicks]-counts[mostlyOther]*a[otherTicks], 0) / determinant,
		other:  max(counts[mostlyOther]*a[usefulTicks]-counts[mostlyUseful]*b[usefulTicks], 0) / determinant,
	}, true
}

func (rate rates) usefulShare(bin []float64) float64 {
	useful, other := rate.useful*bin[usefulTicks], rate.other*bin[otherTicks]
	if useful+other <= 0 {
		useful, other = bin[usefulTicks], bin[otherTicks]
	}
	if useful <= 0 {
		return 0
	}
	return useful / (useful + other)
}

// count works out an event in the region whose row is r. whole is the sum of all rows.
func (p *plan) count(e plannedEvent, r, whole row) profile.Count {
	count := profile.Count{Event: e.Name, Split: true, Caveats: profile.Caveats{
		UserOnly: e.UserOnly,
		Spread:   r[spreadTicks] > negligible*r.ticks(),
		Mixed:    r[minorityTicks] > negligible*r.ticks(),
	}}
	var total, useful float64
	for _, term := range e.Terms {
		u := term.inAll(r)
		count.Scaled = count.Scaled || u.running < u.enabled*(1-negligible)
		count.Unseen = count.Unseen || u.running == 0 && u.enabled > 0

		counts := p.byBin(term, r, whole)
		rate, ok := ratesIn(r, counts)
		if !ok {
			rate, _ = ratesIn(whole, p.byBin(term, whole, whole))
		}
		shares := [bins]float64{mostlyUseful: 1, mixed: rate.usefulShare(r.bin(mixed)), neverInMPI: 1}
		if count.Mixed {
			shares[mostlyUseful], shares[mostlyOther] = rate.usefulShare(r.bin(mostlyUseful)), rate.usefulShare(r.bin(mostlyOther))
		}
		for number, n := range counts {
			total += term.Weight * n
			useful += term.Weight * n * shares[number]
		}
	}
	count.Total, count.Useful = int64(total+0.5), int64(useful+0.5)
	return count
}

// neverRan reports whether an event was enabled and yet never had a counter.
func (e plannedEvent) neverRan(whole row) bool {
	for _, term := range e.Terms {
		if u := term.inAll(whole); u.running == 0 && u.enabled > 0 {
			return true
		}
	}
	return false
}
