package journal

// Clock dates a rank's ticks on a clock that all ranks of the job share.
type Clock struct {
	opened uint64
	// Opened is the start of the rank's window, in nanoseconds.
	Opened int64
	rate   float64 // seconds for each tick
}

// Clock returns the rank's clock. If aligned, that is the first rank's
// CLOCK_MONOTONIC, with the drift between the offsets taken to be steady. If not,
// it is the time of day, which hosts agree on only as well as NTP makes them.
func (a *About) Clock(aligned bool) Clock {
	var nanos float64 // for each tick
	if a.Latest.Ticks > a.Loaded.Ticks && a.Latest.Nanos > a.Loaded.Nanos {
		nanos = float64(a.Latest.Nanos-a.Loaded.Nanos) / float64(a.Latest.Ticks-a.Loaded.Ticks)
	}
	opened := a.Loaded.Nanos + int64(nanos*float64(int64(a.Opened-a.Loaded.Ticks)))
	if !aligned || len(a.Offsets) == 0 {
		return Clock{a.Opened, opened + a.Epoch, nanos / 1e9}
	}
	first, last := a.Offsets[0], a.Offsets[len(a.Offsets)-1]
	var drift float64
	if last.At > first.At {
		drift = float64(last.Ahead-first.Ahead) / float64(last.At-first.At)
	}
	return Clock{a.Opened, opened - first.Ahead - int64(drift*float64(opened-first.At)), nanos * (1 - drift) / 1e9}
}

// Since returns the seconds from the start of the rank's window to a tick.
func (c Clock) Since(ticks uint64) float64 { return c.rate * float64(int64(ticks-c.opened)) }
