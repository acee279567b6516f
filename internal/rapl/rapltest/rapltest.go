// Package rapltest makes a folder that looks like the kernel's powercap class.
package rapltest

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// Limit is the reading at which a zone's counter wraps.
const Limit = 262_143_328_850

// Set makes or changes a zone, such as "intel-rapl:0" with the name "package-0".
func Set(t testing.TB, folder, zone, name string, microjoules int) {
	t.Helper()
	if err := os.MkdirAll(filepath.Join(folder, zone), 0o755); err != nil {
		t.Fatal(err)
	}
	for file, text := range map[string]string{
		"name": name, "energy_uj": strconv.Itoa(microjoules), "max_energy_range_uj": strconv.Itoa(Limit),
	} {
		if err := os.WriteFile(filepath.Join(folder, zone, file), []byte(text+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
