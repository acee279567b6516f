package workload

// ReadJob and AddJobs let a benchmark have more jobs than it has files.
func ReadJob(path string) (*Job, error) { return readJob(path, func() {}) }

func (s *Summary) AddJobs(paths []string, job func(i int) *Job) {
	for i, path := range paths {
		paths[i] = "" // as Scan does
		s.add("/scratch/ipm/"+path, job(i), true)
	}
	s.allocate()
}
