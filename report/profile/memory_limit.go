package profile

// MemoryLimit is how much resident memory a rank may have, as it was at the start. A limit of 0 is none, or not known.
type MemoryLimit struct {
	// Shared is the bytes of the host, or of a cgroup if that has fewer. The ranks of a host with the same Cgroup share them.
	Shared int64 `log:"shared"`
	Cgroup int64 `log:"cgroup"` // a hash of its path; 0 where the limit is the host's
	// Own is what the process's limits on addresses and data leave.
	Own int64 `log:"own"`
}
