package findings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goipm/report/profile"
)

// slowHost finds imbalance that follows the hosts: every rank of a few hosts
// computed for longer than nearly every rank elsewhere, and yet communicated
// no more. With one rank on a host, that cannot be told from more work.
func slowHost(r *run) (Finding, losses) {
	hosts := map[string]*profile.Stat{}
	for i := range r.Rows {
		profile.At(&hosts, r.Rows[i].Host).Add(r.Rows[i].Rank, r.workOf(&r.Rows[i]))
	}
	var means []float64
	for _, host := range hosts {
		means = append(means, host.Mean())
	}
	slices.Sort(means)
	usual := means[(len(means)-1)/2]

	var slow []string
	var slowWork, otherWork profile.Stat
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		if host := hosts[name]; host.N > 1 && host.Min > usual*(1+Threshold) && host.Min-usual > (host.Max-usual)/2 {
			slow = append(slow, name)
			slowWork.Merge(*host)
		} else {
			otherWork.Merge(*host)
		}
	}
	onSlow := func(row *profile.Row) bool { _, found := slices.BinarySearch(slow, row.Host); return found }
	if len(slow) == 0 || len(slow) > max(len(hosts)/4, 1) || r.sendsMore(onSlow) {
		return Finding{}, losses{}
	}
	f := r.imbalanceSite()
	r.blame(&f, r.Ranks(onSlow), r.workOf)
	f.Evidence = fmt.Sprintf("Every rank on %s computed for at least %s, against %s on the usual host, and sent no more data.",
		hostList(slow), seconds(slowWork.Min), seconds(usual))
	f.Advice = fmt.Sprintf("Run again without %s (Slurm: --exclude). If the loss goes away, have it checked for throttling, failing memory or stray processes; "+
		"if it stays with the same ranks, they have more work.", hostList(slow))
	// What the spread on the other hosts would have cost anyway is not the host's fault.
	return f, losses{imbalance: r.left[imbalance] - (otherWork.Max-otherWork.Mean())/r.runtime}
}

// sendsMore reports whether the chosen ranks sent clearly more than the rest, as ranks with a larger part of the domain do.
func (r *run) sendsMore(chosen func(*profile.Row) bool) bool {
	var in, out profile.Stat
	for i := range r.Rows {
		if row := &r.Rows[i]; chosen(row) {
			in.Add(row.Rank, float64(max(row.Sent, 0)))
		} else {
			out.Add(row.Rank, float64(max(row.Sent, 0)))
		}
	}
	return in.Mean() > 1.1*out.Max
}

func hostList(names []string) string {
	const shown = 4
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more hosts", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
