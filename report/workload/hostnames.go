package workload

import (
	"iter"
	"strings"

	"goipm/report/profile"
)

// HostNames is the hosts of a job, each once, in the order of their first ranks. It is one
// string, with a line for each, so that a job on thousands of hosts costs one allocation.
type HostNames string

// hostName is the name under which a rank's host is kept; "" if the log has none.
func hostName(row *profile.Row) string { return kept(strings.ReplaceAll(row.Host, "\n", " ")) }

func hostsOf(rows []profile.Row) HostNames {
	var names strings.Builder
	seen := map[string]bool{"": true}
	for i := range rows {
		if i > 0 && rows[i].Host == rows[i-1].Host {
			continue
		}
		if name := hostName(&rows[i]); !seen[name] {
			seen[name] = true
			names.WriteString(name + "\n")
		}
	}
	return HostNames(names.String())
}

// All gives each host with its place in the list. To keep a name is to keep the whole list: clone it.
func (h HostNames) All() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, rest := 0, string(h); rest != ""; i++ {
			var name string
			if name, rest, _ = strings.Cut(rest, "\n"); !yield(i, name) {
				return
			}
		}
	}
}
