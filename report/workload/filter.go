package workload

// Filter chooses the jobs that are reported. The zero value chooses all.
type Filter struct{}

func (f *Filter) chooses(*Job) bool { return true }

func (f *Filter) choosesHost(string) bool { return true }
