package profile

// Part says that a Summary is of a part of a run. Its Rows, Calls and so on are then of the part, or empty where the log
// cannot tell. Its Intervals alone stay those of the whole run, on the same axis as Span.
type Part struct {
	Span
	Phase  string  // such as "loop" or "loop 2"; "" for a range of time
	Traced bool    // the calls come from a trace; without one there are none
	Doubt  Seconds // as in SpanTotal, for the times that come from intervals
}

// Focus is the time that the summary is of: the part, or else the whole run.
func (s *Summary) Focus() Span {
	if s.Part != nil {
		return s.Part.Span
	}
	return Span{To: s.Wall()}
}
