package formats

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"goipm/report/load"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// BenchmarkManyRegions goes from a rank to each format. The time for a region must not grow with their number.
func BenchmarkManyRegions(b *testing.B) {
	for _, regions := range []int{1024, 16384} {
		r := profiletest.Rank(0, 1, 100)
		r.IO, r.Counters = &profile.IO{Calls: []profile.IOCall{{Name: "write", Count: 1}}}, &profile.Counters{}
		var entries []profile.Entry
		for i := range regions {
			id := profiletest.Region(r, 0, fmt.Sprint("step ", i), 0.002)
			entries = append(entries, profile.Entry{Call: "MPI_Barrier", Region: id, Site: profiletest.Site(r, "step", 1), Count: 1, Time: 0.001})
			r.Counters.Counts = append(r.Counters.Counts, profile.Count{Event: "page-faults", Region: id, Total: 1})
		}
		profiletest.Record(r, entries...)
		for _, name := range []string{"html", "text", "json", "csv", "cube"} {
			b.Run(fmt.Sprint(name, "-", regions), func(b *testing.B) {
				for b.Loop() {
					format, _ := Find(name, true)
					log := xmllog.AppendFooter(xmllog.AppendRank(xmllog.AppendHeader(nil, &r.Job), r, false), nil)
					report, err := load.Report([]string{load.Stdin}, load.Options{Stdin: bytes.NewReader(log), Visit: format.Visit})
					if err != nil {
						b.Fatal(err)
					}
					if err := format.Write(io.Discard, report); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*regions), "ns/region")
			})
		}
	}
}
