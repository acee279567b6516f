// Package viewtest has a view with a subject that no format has heard of.
package viewtest

import (
	"goipm/internal/tabular"
	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/profile/profiletest"
)

// WithDevices returns a report, and its view with the subject "Devices". Its table
// "devices" has the rows gpu0, which was busy for 1.5 seconds, and gpu1, of which that is not measured.
func WithDevices() (*analysis.Report, *view.View) {
	r := analysis.Analyse(profiletest.Summarise(profiletest.Stencil(0, 1)), nil)
	v := view.New(r)
	v.Subjects = append(v.Subjects, view.Subject{Title: "Devices", InBanner: true, Tables: func(*view.View) []*tabular.Table {
		busy := map[string]tabular.Cell{"gpu0": tabular.Float(1.5), "gpu1": tabular.NotMeasured("it was off")}
		t := tabular.Of("devices", "Use of each device", []string{"gpu0", "gpu1"})
		t.Label("name", "Device", tabular.Code, tabular.Text)
		t.Add("busy", "Busy", tabular.Seconds, func(name string) tabular.Cell { return busy[name] })
		return []*tabular.Table{t.Table}
	}})
	return r, v
}
