// Package replay matches the messages and collectives of a trace.
package replay

import "goipm/report/profile"

// Run replays the journals in folder, which belong to the run that s summarises.
func Run(folder string, s *profile.Summary) (*profile.Replay, error) { return nil, nil }
