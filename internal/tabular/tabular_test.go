package tabular_test

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"goipm/internal/tabular"
	"goipm/report/profile"
)

type region struct {
	name  string
	time  profile.Value
	bytes int64
}

func regions() *tabular.Table {
	t := tabular.Of("regions", "Regions", []region{
		{"=cmd()\x1b[2J", profile.Measured(0.25), 1<<60 + 1},
		{"halo", profile.NotMeasured("no clock"), 0},
		{"solve", profile.Estimated(1.5), 3 << 19},
	})
	t.WorstFirst, t.Warnings = "seconds", []string{"Of two ranks."}
	t.Label("name", "Region", tabular.Code, func(r region) tabular.Cell { return tabular.Text(r.name) })
	t.Add("seconds", "Time", tabular.Seconds, func(r region) tabular.Cell { return tabular.Value(r.time) })
	t.Add("bytes", "", tabular.Bytes, func(r region) tabular.Cell { return tabular.Int(r.bytes) })
	t.Add("", "Of the run", tabular.Share, func(r region) tabular.Cell { return tabular.Ratio(r.time.Number, 2).Unless(r.time.Reason) })
	return t.Table
}

func document() tabular.Document {
	job := tabular.Record("job", "Job", "17")
	job.Set("complete", "Complete", tabular.Words, tabular.Flag(true))
	job.Set("late", "Late", tabular.Words, tabular.Ranks(profile.RanksOf(1, 2, 3)))
	job.Set("account", "Account", tabular.Words, tabular.Text(""))
	sizes := tabular.Of("sizes", "Sizes", []int{8})
	sizes.Add("up_to", "Size", tabular.Bytes, tabular.Int)
	return tabular.Document{Verdict: "It ran.", Tables: []*tabular.Table{regions(), job, sizes.Unless("no entries")}, Notes: []string{"a note"}}
}

func expect(t *testing.T, got *strings.Builder, err error, want string) {
	t.Helper()
	if err != nil || got.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestTextHasTheTitledColumnsAndTheWorstRows(t *testing.T) {
	var out strings.Builder
	expect(t, &out, document().WriteText(&out, 2), `It ran.

Regions (2 of 3)
Region            Time  Of the run
solve          ~1.50 s       75.0%
=cmd()\x1b[2J   250 ms       12.5%
Note: Of two ranks.

Job
Complete  yes
Late      1-3

Sizes: not measured: no entries

Note: a note
`)
}

func TestLongCSVHasALineForEachFigureAndNoFormula(t *testing.T) {
	var out strings.Builder
	expect(t, &out, tabular.WriteLongCSV(&out, document().Tables...), `table,region,name,metric,value,note
table_warnings,,regions,warning,,Of two ranks.
regions,,'=cmd()\x1b[2J,seconds,0.25,
regions,,'=cmd()\x1b[2J,bytes,1152921504606846977,
regions,,halo,seconds,,not measured: no clock
regions,,halo,bytes,0,
regions,,solve,seconds,1.5,estimated
regions,,solve,bytes,1572864,
job,,17,complete,1,
job,,17,late,,ranks 1-3
not_measured,,sizes,reason,,no entries
`)
}

func TestWideCSVHasTheHeadersColumnsOfEveryTable(t *testing.T) {
	var out strings.Builder
	expect(t, &out, tabular.WriteCSV(&out, []string{"table", "name", "seconds", "complete"}, document().Tables...), `table,name,seconds,complete
regions,'=cmd()\x1b[2J,0.25,
regions,halo,,
regions,solve,1.5,
job,,,1
`)
}

func TestJSONHasNullAndTheReasonForWhatWasNotMeasured(t *testing.T) {
	var out strings.Builder
	if err := document().WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err, text)
		}
		return value
	}
	want := `{"verdict": "It ran.", "notes": ["a note"], "regions": [
		{"name": "=cmd()\u001b[2J", "seconds": 0.25, "bytes": 1152921504606846977},
		{"name": "halo", "seconds": null, "bytes": 0},
		{"name": "solve", "seconds": 1.5, "bytes": 1572864, "estimates": ["seconds"]}],
		"job": {"complete": true, "late": [[1, 3]], "account": null}, "sizes": null,
		"not_measured": {"regions.seconds": ["no clock"], "sizes": ["no entries"]}, "table_warnings": {"regions": ["Of two ranks."]}}`
	if !reflect.DeepEqual(decode(out.String()), decode(want)) {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func TestAShownCellKeepsItsExactValue(t *testing.T) {
	for want, cell := range map[string]tabular.Cell{
		"1,572,864 B":   tabular.Int(3 << 19).In(tabular.Bytes),
		"0.001234567 s": tabular.Float(0.001234567).In(tabular.Seconds),
		"33.33333333%":  tabular.Ratio(1, 3).In(tabular.Share),
		"0.0000403 h":   tabular.Float(4.03e-5).In(tabular.Hours),
	} {
		if got := cell.Show().Exact(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, unit := range []tabular.Unit{tabular.ID, tabular.Count} {
		if got := tabular.Int(12345).In(unit).Show().Exact(); got != "" {
			t.Errorf("a number that is shown whole is repeated as %q", got)
		}
	}
}

func TestTheFirstRowsAreThoseOfAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		sizes := make([]int, random.IntN(60))
		want := make([]int, len(sizes))
		for i := range sizes {
			sizes[i], want[i] = random.IntN(10), i
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
		list := tabular.Of("t", "T", sizes)
		list.WorstFirst = "size"
		list.Add("size", "Size", tabular.Count, tabular.Int)
		limit := random.IntN(70)
		if got := list.First(limit); !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("the first %d of %v are %v", limit, sizes, got)
		}
	}
}
