package rapl

import (
	"io/fs"
	"strings"
	"testing"

	"goipm/internal/rapl/rapltest"
)

func TestPackagesAndMemoryAreCountedOnceAcrossAWrap(t *testing.T) {
	folder := t.TempDir()
	set := func(first, others int) {
		rapltest.Set(t, folder, "intel-rapl:0", "package-0", first)
		for zone, name := range map[string]string{
			"intel-rapl:1": "package-1", "intel-rapl:0:1": "dram",
			"intel-rapl:0:0": "core", "intel-rapl:2": "psys", "intel-rapl-mmio:0": "package-0",
		} {
			rapltest.Set(t, folder, zone, name, others)
		}
	}
	set(rapltest.Limit-30, 1000)
	meter, err := Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	set(70, 3000)
	if got, err := meter.Read(); got != 100+2*2000 || err != nil {
		t.Errorf("got %d, %v; want 4100", got, err)
	}
}

func TestAbsenceHasAReason(t *testing.T) {
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "no RAPL") {
		t.Errorf("no zones: got %v", err)
	}
	if err := explain(fs.ErrPermission); !strings.Contains(err.Error(), "energy_uj readable") {
		t.Errorf("no permission: got %v", err)
	}
}
