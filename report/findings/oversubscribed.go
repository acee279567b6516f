package findings

import (
	"fmt"

	"goipm/report/table"
)

func oversubscribed(r *run) (Finding, losses) {
	ranks, c, charge := r.crowding(func(c crowd) bool { return !c.spare })
	if len(ranks) == 0 {
		return Finding{}, losses{}
	}
	var preemptions int64
	for _, row := range c.rows {
		preemptions += row.Preemptions
	}
	return r.crowded(ranks,
		fmt.Sprintf("On %s, %s threads of %s took turns on %s, and were taken off them %s times.",
			c.host, count(c.threads), table.Plural(len(c.rows), "rank"), table.Plural(c.cpus, "CPU"), count(preemptions)),
		fmt.Sprintf("Keep ranks times OMP_NUM_THREADS at or below the %s of a host, or ask for more hosts.",
			table.Plural(max(c.rows[0].HostCPUs, c.cpus), "CPU")),
	), charge
}
