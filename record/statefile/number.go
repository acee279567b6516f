package statefile

// ThreadNumber returns the number by which a profile knows the thread in a slot. The main thread's is 0.
func (s *State) ThreadNumber(slot uint32) int {
	switch slot {
	case s.Header.Main:
		return 0
	case 0:
		return int(s.Header.Main)
	}
	return int(slot)
}
