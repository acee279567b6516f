// Package mpicall numbers the MPI functions that goipm profiles and says what
// kind of work each does. It knows nothing of any MPI library's ABI.
package mpicall

import "sync"

// ID is a function's number in state files and journals. Numbers are never reused.
type ID uint16

// Kind groups functions that spend time for the same reason.
type Kind uint8

// The kinds of function.
const (
	Other      Kind = iota // local work, and every name that is not in the table
	Send                   // a send, or the posting of one
	Receive                // a receive, or the posting of one
	Exchange               // MPI_Sendrecv and its relatives
	Probe                  // MPI_Probe, MPI_Iprobe and the matched probes
	Start                  // MPI_Start, MPI_Startall, MPI_Pready
	Complete               // the MPI_Wait and MPI_Test families
	AllToAll               // a collective that no rank leaves before all have entered
	OneToAll               // MPI_Bcast, MPI_Scatter
	AllToOne               // MPI_Reduce, MPI_Gather
	Prefix                 // MPI_Scan, MPI_Exscan
	Neighbour              // neighbourhood collectives
	OneSided               // MPI_Put, MPI_Get and the accumulates
	WindowSync             // fences, locks, flushes
	File                   // MPI-IO
	Create                 // collective creation or release of a communicator or window
	Lifecycle              // MPI_Init, MPI_Finalize, MPI_Abort and sessions
)

// Collective reports whether k is a collective that moves data or synchronises.
func (k Kind) Collective() bool { return k >= AllToAll && k <= Neighbour }

// Mode says when a function returns.
type Mode uint8

// The modes of a function.
const (
	Blocking    Mode = iota // when its work is done
	Nonblocking             // at once, with a request
	Persistent              // at once, with an inactive request
	Polling                 // at once, saying whether something is done
)

// Info describes one function.
type Info struct {
	Name string
	Kind Kind
	Mode Mode
}

// Info describes the function. A number from a later release reads "MPI_unknown".
func (id ID) Info() Info {
	if int(id) >= len(functions) {
		return Info{Name: "MPI_unknown"}
	}
	return functions[id]
}

// Count is the number of functions; their IDs are 0 to Count()-1.
func Count() int { return len(functions) }

var byName = sync.OnceValue(func() map[string]ID {
	ids := make(map[string]ID, len(functions))
	for id, function := range functions {
		ids[function.Name] = ID(id)
	}
	return ids
})

// Find returns the number of the function with the given name.
func Find(name string) (ID, bool) {
	id, ok := byName()[name]
	return id, ok
}

// Lookup describes the function with the given name. Unknown names are of kind Other.
func Lookup(name string) Info {
	if id, ok := Find(name); ok {
		return functions[id]
	}
	return Info{Name: name}
}
