// Package rapl reads the energy that a node's processors and memory have used,
// from the kernel's powercap files. It keeps no descriptor open.
package rapl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goipm/internal/procfile"
)

// Folder is where Linux has the zones.
const Folder = "/sys/class/powercap"

// Interval is how often a Meter must be read, since a counter wraps: the
// smallest holds 65 kJ, which lasts a minute at 1 kW.
const Interval = 30 * time.Second

// Meter sums the energy of packages and memory. Cores and graphics are part of
// a package, and the platform's zone holds all, so they are left out.
type Meter struct {
	zones []zone
}

type zone struct {
	file        string
	last, limit int64
}

// Open finds the zones under folder and reads them once. Its error is a reason for people.
func Open(folder string) (*Meter, error) {
	meter := &Meter{}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		place := filepath.Join(folder, entry.Name())
		// AMD's zones have this name too. Those of intel-rapl-mmio repeat them.
		if !strings.HasPrefix(entry.Name(), "intel-rapl:") {
			continue
		}
		name, _ := procfile.Text(filepath.Join(place, "name"))
		if !strings.HasPrefix(name, "package") && name != "dram" {
			continue
		}
		limit, err := procfile.Number(filepath.Join(place, "max_energy_range_uj"))
		if err != nil {
			return nil, explain(err)
		}
		meter.zones = append(meter.zones, zone{file: filepath.Join(place, "energy_uj"), limit: limit})
	}
	if len(meter.zones) == 0 {
		return nil, errors.New("this machine has no RAPL energy counters")
	}
	if _, err := meter.Read(); err != nil {
		return nil, err
	}
	return meter, nil
}

// Read returns the microjoules used since the last reading.
func (m *Meter) Read() (int64, error) {
	var used int64
	for i := range m.zones {
		z := &m.zones[i]
		now, err := procfile.Number(z.file)
		if err != nil {
			return 0, explain(err)
		}
		if used += now - z.last; now < z.last {
			used += z.limit
		}
		z.last = now
	}
	return used, nil
}

func explain(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("this user may not read RAPL's counters; an administrator can make %s/*/energy_uj readable", Folder)
	}
	return fmt.Errorf("RAPL's counters cannot be read: %w", err)
}
