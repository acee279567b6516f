package replay

import (
	"goipm/internal/view"
	"goipm/report/profile"
	"goipm/report/table"
)

// UnmodelledTable lists the calls that a replay could not fully model.
//
// Deprecated: an analysis builds no tables. The calls are in r.Unmodelled.
func UnmodelledTable(r *profile.Replay) table.Table {
	return view.UnmodelledCalls(r).Show(len(r.Unmodelled))
}
