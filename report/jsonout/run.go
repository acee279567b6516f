package jsonout

import (
	"slices"

	tab "goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/profile"
)

func (d *document) job() {
	job := d.v.Job()
	above := []string{"ranks", "ranks_present", "hosts", "wallclock", "startup", "complete", "log_writer", "bytes_exact", "verdict"}
	for _, key := range above {
		d.Set(key, job.At(0, key))
	}
	d.Set("job", d.Row("job", job, 0).Without(append(above, "mpi_only")...))
	d.Set("warnings", column(d.v.Warnings(), "warning"))
}

// metricsOf has the POP metrics of a run, or of a phase.
func metricsOf(v *view.View) map[string]any {
	metrics, time, reasons := v.Efficiencies(), v.Time(), map[string]string{}
	for row, cell := range column(metrics, "multiplicative") {
		if cell.IsAbsent() {
			reasons[metrics.RowName(row)] = cell.Value().Reason
		}
	}
	pop := map[string]any{
		"whole_job": v.Report().POP.Part == "", "not_measured": reasons,
		"split_method": time.At(0, "split_method"), "mpi_only": v.Report().POP.MPIOnly, "cores": time.At(0, "cores"),
		"useful_seconds": time.At(0, "useful_seconds"), "file_io": time.At(0, "file_io_of_windows"),
	}
	for _, end := range []string{"", "_least", "_most"} {
		for _, key := range []string{"additive" + end, "multiplicative" + end} {
			pop[key] = byLabel(metrics, key)
		}
	}
	return pop
}

func (d *document) phases() {
	t := d.v.Phases()
	if d.absent("phases", t) {
		return
	}
	rows := d.Rows("phases", t.Without("parallel", "load_balance", "communication", "thread", "offload", "gpu_parallel"))
	for row := range rows {
		phase := d.v.OfPhase(row)
		rows[row] = rows[row].With("pop", metricsOf(phase)).With("gpu_pop", d.gpuMetrics("phases.gpu_pop", phase))
	}
	d.Set("phases", rows)
}

func (d *document) efficiencies() {
	split, estimate := d.v.Estimate(), map[string]any{}
	for _, end := range []string{"", "_least", "_most"} {
		for _, key := range []string{"additive" + end, "multiplicative" + end} {
			estimate[key] = byLabel(split, key).Without(view.IdealRuntime)
		}
		estimate[view.IdealRuntime+end] = split.At(split.Find("metric", view.IdealRuntime), "additive"+end)
	}
	d.Set("pop", metricsOf(d.v))
	d.Set("estimate", estimate)
}

func (d *document) findings() {
	t := d.v.Findings()
	rows := d.Rows("findings", t)
	causes := d.v.FindingCauses()
	for row := range rows {
		var cause tab.Object
		if d.r.Findings[row].Cause != nil {
			cause = d.Row("findings.cause", causes, row)
		}
		rows[row] = rows[row].With("ranks", each(t.At(row, "ranks"))).With("cause", cause)
	}
	d.Set("findings", rows)
}

// calls lists MPI's functions and then those of files, for the run and for each region.
func (d *document) calls() {
	both := func(key string, mpi, files *tab.Table) []tab.Object {
		return append(d.Rows(key, mpi), d.Rows(key, files)...)
	}
	d.Set("calls", both("calls", d.v.Calls(), d.v.PosixCalls()))
	regions := d.Rows("regions", d.v.Regions())
	for row, path := range d.r.Summary.ShownRegions() {
		regions[row] = withPath(regions[row], path).
			With("calls", both("regions.calls", d.v.RegionCalls(path), d.v.RegionPosixCalls(path))).
			With("counters", totals(d.v.RegionEvents(path)))
	}
	d.Set("regions", regions)
}

func (d *document) pending() {
	t := d.v.Pending()
	rows := d.Rows("pending", t)
	for row := range rows {
		var first any
		peers := each(t.At(row, "peers"))
		if len(peers) > 0 {
			first = peers[0]
		}
		rows[row] = rows[row].With("peers", peers).With("peer", first)
	}
	d.Set("pending", rows)
}

func (d *document) waits() {
	d.Set("clusters", d.Rows("clusters", d.v.Clusters()))
	if models := d.v.Models(); !d.absent("deficiency", models) {
		d.Set("deficiency", map[string]any{
			"models": d.Rows("deficiency.models", models), "sizes": d.Rows("deficiency.sizes", d.v.SizeGaps()), "sites": d.Rows("deficiency.sites", d.v.Shortfalls()),
		})
	}
}

func (d *document) replay() {
	replay := d.v.Replay()
	if d.absent("replay", replay) {
		return
	}
	allCauses, causes := d.v.Causes()
	sites := d.Rows("replay.sites", d.v.ReplaySites())
	for row := range sites {
		sites[row] = sites[row].With("caused_by", d.Rows("replay.sites.caused_by", causes[row]))
	}
	d.Set("replay", d.Row("replay", replay, 0).
		With("total", d.Row("replay.total", d.v.ReplayTotal(), 0).With("caused_by", d.Rows("replay.total.caused_by", allCauses))).
		With("sites", sites).
		With("unmodelled", d.Rows("replay.unmodelled", d.v.Unmodelled())).
		With("critical_path", d.Row("replay.critical_path", d.v.CriticalPath(), 0).
			With("ranks", d.Rows("replay.critical_path.ranks", d.v.PathRanks())).
			With("sites", d.Rows("replay.critical_path.sites", d.v.PathSites()))))
}

func (d *document) openMP() {
	d.Set("openmp_runtime", d.v.OpenMP().At(0, "runtime"))
	for _, t := range []*tab.Table{d.v.ParallelRegions(), d.v.EarlyRegions()} {
		rows, threads := d.Rows(t.Key, t), d.v.Threads(t.Key != "openmp_regions")
		for row := range rows {
			rows[row] = rows[row].With("by_thread", d.Rows(t.Key+".by_thread", threads[row]))
		}
		d.Set(t.Key, rows)
	}
}

func (d *document) io() {
	io := d.v.IO()
	if d.absent("io", io) {
		return
	}
	files, others := d.v.Files(profile.MaxIOFiles), tab.Object(nil)
	named := files.Where(func(row int) bool { return !files.At(row, "path").IsBlank() })
	if rows := d.Rows("io.other_files", d.v.OtherFiles()); len(rows) > 0 {
		others = rows[0].Without("path", "ranks", "partial")
	}
	d.Set("io", slices.Concat(d.Row("io", io, 0), tab.Object{
		{Key: "sizes", Value: d.rowsOrNull("io.sizes", d.v.FileSizes())},
		{Key: "by_file", Value: d.rowsOrNull("io.by_file", named)},
		{Key: "other_files", Value: others},
	}))
}

func (d *document) self() {
	costs := d.v.Costs()
	if d.absent("self", costs) {
		return
	}
	var self tab.Object
	for row := range costs.Len {
		key := costs.RowName(row)
		if costs.At(row, "estimated").IsSet() {
			key = "estimated_" + key
		}
		self = self.With(key, costs.At(row, "ranks"))
	}
	d.Set("self", slices.Concat(self, d.Row("self", d.v.Dropped(), 0)))
}
