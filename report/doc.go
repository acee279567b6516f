// Package report holds no code. The packages below it, and some under internal/,
// form layers. Each imports only from its own and earlier ones, and no format
// imports another; the depguard rules of .golangci.yml check that.
//
//	model     profile: what was measured, with no conclusions
//	log       xmllog reads and writes it; symbols names its sites
//	analysis  pop, waits, replay, findings, clusters, derived, hotspots and waitfor
//	          draw conclusions, and analysis gathers them in a Report.
//	          load makes one from logs. New ones go under internal/analysis/
//	view      internal/view builds each table once
//	formats   banner, csvout, jsonout and html render the view; cube, pprof, perfetto
//	          and flowgraph write other tools' files. formats lists them all.
//	          New ones go under internal/format/
//	studies   compare, scaling, workload and whatif build tables of their own from Reports
//
// Any layer may use internal/number. From the view on there are also safetext,
// internal/tabular (the table, as text, CSV and JSON), table (its cells as people
// read them), html/page (its blocks and charts) and internal/charts.
package report
