// Package pop computes POP's efficiencies from raw times. It is the only place
// that holds their formulas, and it reads nothing but a profile.Summary.
package pop

import "goipm/report/profile"

// Key names a metric, in JSON and on the command line.
type Key string

// The metrics.
const (
	Parallel      Key = "parallel"
	Process       Key = "process"
	LoadBalance   Key = "load_balance"
	Communication Key = "communication"
	Transfer      Key = "transfer"
	Serialisation Key = "serialisation"
	Thread        Key = "thread"
	OpenMPRegion  Key = "openmp_region"
	SerialRegion  Key = "serial_region"
)

// Metric describes one node of POP's tree.
type Metric struct {
	Key, Parent Key
	Depth       int
	Title       string // such as "Load balance"
	Meaning     string // one line, for someone who has never heard of POP
}

// Tree returns the metrics, each followed by its children.
func Tree() []Metric { return nil }

// Scheme holds every metric of one scheme.
type Scheme map[Key]profile.Value

// Efficiencies are a run's metrics in both of POP's schemes.
type Efficiencies struct {
	Additive, Multiplicative Scheme
	MPIOnly                  bool            // threads ran unseen, so Parallel equals Process
	SplitMethod              string          // "estimated", "replayed", or "" if Ti is not measured
	Runtime                  profile.Seconds // T
	Useful                   profile.Seconds // the sum of U
	Cores                    int             // threads of the job
}

// Compute returns a job's efficiencies. ideal is Ti, its runtime on an ideal network.
func Compute(s *profile.Summary, ideal profile.Value) Efficiencies { return Efficiencies{} }
