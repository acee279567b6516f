package profile

// Replay is what the replay of a trace learned.
type Replay struct {
	// Ideal is Ti in seconds; not measured if the trace was cut short.
	Ideal    Value
	Sites    map[SiteCall]WaitStates
	Warnings []string
}

// WaitStates is one call site's time, summed over ranks and divided by cause.
type WaitStates struct {
	LateSender, LateReceiver, AtCollective, Transfer Seconds
	// Cause is the waiting that each rank caused at this site; bounded to the worst ranks.
	Cause map[int]Seconds
}
