package number_test

import (
	"math"
	"strings"
	"testing"

	"goipm/internal/number"
)

func TestNumbersAreWrittenForTheirReader(t *testing.T) {
	for _, c := range [][2]string{
		{number.Short(4.03e-5), "0.0000403"},
		{number.Short(9.996), "10.0"},
		{number.Short(99.96), "100"},
		{number.Short(-12345.6), "-12,346"},
		{number.Short(1e-12), "<0.000000001"},
		{number.Hours(4.03e-5), "<0.001"},
		{number.Hours(0), "0"},
		{number.Hours(1234.5678), "1,235"},
		{number.WholePercent(0.999), "100%"},
		{number.Bandwidth(3 << 29), "1.50 GiB/s"},
		{number.DecimalBandwidth(25e9), "25.0 GB/s"},
		{number.Exact(0.1 + 0.2), "0.3"},
		{number.Exact(4.03e-5), "0.0000403"},
		{number.Exact(123456789012), "123,456,789,012"},
		{number.Plain(123456789012, 9), "123456789012"},
		{number.Plain(1.0/3, 10), "0.3333333333"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestNothingForPeopleHasAnExponent(t *testing.T) {
	for power := -30; power <= 30; power++ {
		for _, mantissa := range []float64{1, 4.03, 9.9949, 9.9951, -9.9999} {
			x := mantissa * math.Pow10(power)
			for _, text := range []string{
				number.Short(x), number.Seconds(x), number.Hours(x), number.Bytes(x), number.Percent(x), number.WholePercent(x), number.Exact(x),
			} {
				if strings.Contains(text, "e") {
					t.Errorf("%g is written %q", x, text)
				}
			}
		}
	}
}
