package findings

import "slices"

// Local reports whether the ranks that show the finding hold all its evidence. Any other compares ranks, or says
// whom they wait for, and the true cause may be a rank that the profile lacks.
func (f *Finding) Local() bool {
	return slices.Contains([]string{"bad_binding", "oversubscribed", "serial_region", "fork_join", "openmp_imbalance", "small_io", "memory_growth"}, f.Kind)
}
