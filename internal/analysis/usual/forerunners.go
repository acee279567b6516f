package usual

// forerunners are the runs of one series so far, in order of time.
//
// A command line does not tell the input: two users' ./a.out are two programs, and their runs of one installed program
// may read different files. So a user's own runs go first, and others' serve only if they had the same executable.
type forerunners struct{ byUser, byPath map[uint32][]*Run }

func (f *forerunners) add(run *Run) {
	if f.byUser == nil {
		f.byUser, f.byPath = map[uint32][]*Run{}, map[uint32][]*Run{}
	}
	f.byUser[run.User], f.byPath[run.Path] = append(f.byUser[run.User], run), append(f.byPath[run.Path], run)
}

// of returns the latest of those that can judge a run.
func (f *forerunners) of(run *Run) []*Run {
	runs := f.byUser[run.User]
	if shared := f.byPath[run.Path]; len(runs) < min(MinEarlier, len(shared)) {
		runs = shared
	}
	return runs[max(len(runs)-Window, 0):]
}
