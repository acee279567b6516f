package waits

import "goipm/report/profile"

// QueuedShare is the share of the time in which a rank's main thread wanted a
// CPU and had none. It holds for computing and for MPI alike, since MPI spins.
func QueuedShare(row *profile.Row) float64 {
	running := min(row.User+row.System, max(row.Wall-row.Queued, 0))
	if row.Queued <= 0 {
		return 0
	}
	return float64(row.Queued / (row.Queued + running))
}
