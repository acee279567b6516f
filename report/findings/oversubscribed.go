package findings

import (
	"fmt"

	"goipm/internal/number"
)

func oversubscribed(r *run) (Finding, losses) {
	ranks, c, charge := r.chargeGroups(func(c cpuGroup) bool { return !c.spare })
	if len(ranks) == 0 {
		return Finding{}, losses{}
	}
	var preemptions int64
	for _, row := range c.rows {
		preemptions += row.Preemptions
	}
	return r.sharingCPUs(ranks,
		fmt.Sprintf("On %s, %s threads of %s took turns on %s, and were taken off them %s times.",
			c.host, count(c.threads), number.Plural(len(c.rows), "rank"), number.Plural(c.cpus, "CPU"), count(preemptions)),
		fmt.Sprintf("Keep ranks times OMP_NUM_THREADS at or below the %s of a host, or ask for more hosts.",
			number.Plural(max(c.rows[0].HostCPUs, c.cpus), "CPU")),
	), charge
}
