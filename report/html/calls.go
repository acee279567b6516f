package html

import (
	"goipm/internal/view"
	"goipm/report/html/page"
)

// calls lists the MPI functions, and the places that called them.
func (r report) calls() []page.Block {
	calls := r.v.Calls()
	if calls.Len == 0 {
		return tables(calls)
	}
	sites := r.v.Sites()
	return tables(calls, sites.Where(func(row int) bool { return view.InWindow(sites.At(row, "name").String()) }))
}
