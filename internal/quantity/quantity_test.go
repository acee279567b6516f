package quantity

import (
	"math"
	"testing"
)

func TestQuantitiesAreReadWithTheirUnits(t *testing.T) {
	for _, kind := range []struct {
		parse func(string) (float64, bool)
		good  map[string]float64
		bad   []string
	}{
		{Bytes, map[string]float64{"4096": 4096, "500MB": 5e8, " 2 gib ": 2 << 30, "64k": 64e3, "1e6": 1e6, "10B": 10, "inf": math.Inf(1)},
			[]string{"", "MB", "-1MB", "1,5GB", "1XB", "1iB", "nan", "1kmB", "1e999"}},
		{BytesPerSecond, map[string]float64{"25GB/s": 25e9, "200Gb/s": 25e9, "8Gbit/s": 1e9, "100Gbps": 12.5e9, "1MiB/s": 1 << 20, "1e9": 1e9},
			[]string{"25G", "GB/s", "25GB/h", "-1GB/s"}},
		{Seconds, map[string]float64{"1us": 1e-6, "2µs": 2e-6, "0.5ns": 5e-10, "0": 0, "1e-3s": 1e-3},
			[]string{"1", "1m", "inf", "-1us", "fast"}},
		{Factor, map[string]float64{"2x": 2, "0.5": 0.5, "3X": 3}, []string{"0", "0x", "x", "inf", "2%", "-2x"}},
	} {
		for text, want := range kind.good {
			if got, ok := kind.parse(text); !ok || got != want {
				t.Errorf("%q: got %g, %v, want %g", text, got, ok, want)
			}
		}
		for _, text := range kind.bad {
			if got, ok := kind.parse(text); ok {
				t.Errorf("%q was read as %g", text, got)
			}
		}
	}
}
