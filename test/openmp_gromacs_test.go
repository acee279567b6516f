package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"goipm/test/harness"
)

func TestGROMACSRegionsAgreeWithItsOwnTimingTable(t *testing.T) {
	const ranks = 2
	gmx, mpi, folder := harness.Need(t, "gmx_mpi"), harness.OpenMPI(), t.TempDir()
	for name, text := range map[string]string{
		"topol.top":  "#include \"oplsaa.ff/forcefield.itp\"\n#include \"oplsaa.ff/spce.itp\"\n[ system ]\nwater\n[ molecules ]\n",
		"grompp.mdp": "nsteps=50\ndt=0.002\ncoulombtype=reaction-field\nrcoulomb=1.2\nrvdw=1.2\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	harness.In(t, folder, mpi.Launch(1, gmx, "solvate", "-cs", "spc216.gro", "-box", "3.72412", "-o", "conf.gro", "-p", "topol.top")).Succeeded()
	harness.In(t, folder, mpi.Launch(1, gmx, "grompp")).Succeeded()
	run := harness.In(t, folder, mpi.Launch(ranks, gmx, "mdrun", "-ntomp", "2", "-pin", "off", "-noconfout"), harness.Profiling(t, "OMP_NUM_THREADS=2")...)
	c := ompRead(t, "", run.Report())
	c.seen()
	table, err := os.ReadFile(filepath.Join(folder, "md.log"))
	if err != nil {
		t.Fatal(err)
	}

	// Each of these timers holds one parallel region, and other work beside it, which a busy machine can stretch without limit.
	for _, want := range []struct {
		timer, function string
		perCall         int64 // the force kernel runs for a rank's own atoms, and again for its neighbours'
	}{{"Force", "dispatchNonbondedKernel", 2}, {"Update", "update_coords", 1}, {"Constraints", "Constraints::Impl::apply", 1}} {
		row := regexp.MustCompile(`\n ` + want.timer + ` +2 +2 +(\d+) +([\d.]+)`).FindStringSubmatch(string(table))
		if row == nil {
			t.Fatalf("md.log has no row for %s:\n%s", want.timer, table)
		}
		calls, _ := strconv.ParseInt(row[1], 10, 64)
		seconds, _ := strconv.ParseFloat(row[2], 64)
		var entries int64
		var wall float64
		for _, region := range c.Regions {
			if strings.Contains(region.Site, want.function) {
				entries, wall = entries+region.Entries, wall+region.Wallclock.Total/ranks
			}
		}
		if entries != ranks*want.perCall*calls || wall <= 0 || wall > 1.05*seconds+0.002 {
			t.Errorf("%s: GROMACS counts %d calls in %g s, and %s has %d entries in %g s", want.timer, calls, seconds, want.function, entries, wall)
		}
	}
}
