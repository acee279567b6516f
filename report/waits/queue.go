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

// queue describes how a job's ranks were kept off their CPUs.
type queue struct {
	share float64
	pause profile.Seconds // the mean time until a rank had its CPU back
}

func queueOf(s *profile.Summary) queue {
	queued := s.Stat(func(row *profile.Row) float64 { return float64(row.Queued) }).Sum
	times := s.Stat(func(row *profile.Row) float64 { return float64(row.Preemptions) }).Sum
	return queue{s.Stat(QueuedShare).Mean(), profile.Seconds(queued / max(times, 1))}
}

// delay is the most that some calls are taken to have lost because a rank was
// off its CPU when they could have ended. Either partner may be the one.
func (q queue) delay(c *profile.ClassTiming) profile.Seconds {
	const pauses = 4
	return min(c.Time*profile.Seconds(min(2*q.share, 1)), pauses*q.pause*profile.Seconds(c.Count))
}
