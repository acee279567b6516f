package table_test

import (
	"math"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/table"
)

func TestFiguresAreWrittenInTheUnitThatSuitsThem(t *testing.T) {
	for want, cell := range map[string]table.Cell{
		"1,234,567":    table.Count(1234567),
		"-123":         table.Count(-123),
		"-1,000":       table.Count(-1000),
		"0 s":          table.Seconds(0.0),
		"45.0 ns":      table.Seconds(45e-9),
		"1.00 ms":      table.Seconds(999.9e-6),
		"100 ms":       table.Seconds(0.09999),
		"-2.50 s":      table.Seconds(-2.5),
		"86,400 s":     table.Seconds(86400.0),
		"1023 B":       table.Bytes(int64(1023)),
		"1.50 MiB":     table.Bytes(int64(3 << 19)),
		"8 KiB":        table.Bytes(int64(8192)),
		"not measured": table.Bytes(int64(profile.Unknown)),
		"12.5%":        table.Share(1, 8),
		"<0.1%":        table.Percent(1e-5),
		"~80.0%":       table.Efficiency(profile.Estimated(0.8)),
		"":             table.Share(1, 0),
	} {
		if cell.Text != want {
			t.Errorf("got %q, want %q", cell.Text, want)
		}
	}
}

func hostile() table.Table {
	t := table.Table{Title: "Regions", Columns: []string{"name", "time"}}
	t.Add(table.Text("=cmd()\x1b[2J"), table.Seconds(-0.25))
	t.Add(table.Text("計算"), table.NotMeasured("no clock"))
	t.Add(table.Text("a,b"), table.Number(math.NaN()))
	return t
}

func TestTextIsAlignedAndCannotSteerATerminal(t *testing.T) {
	regions := hostile()
	want := `Regions
name                   time
=cmd()\x1b[2J       -250 ms
計算           not measured
a,b
`
	if got := regions.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCSVHasPlainNumbersAndNoFormula(t *testing.T) {
	regions := hostile()
	var out strings.Builder
	if err := regions.WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	if want := "name,time\n'=cmd()\\x1b[2J,-0.25\n計算,\n\"a,b\",\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
