package profile_test

import (
	"testing"

	"goipm/report/profile"
)

func TestApplicationIsTheProgramOrTheScript(t *testing.T) {
	for _, c := range []struct{ command, executable, want string }{
		{"./bin/lmp -in in.melt", "/opt/lammps/bin/lmp_mpi", "lmp"},
		{"", "/opt/lammps/bin/lmp_mpi", "lmp_mpi"},
		{"/home/a/my runs/app -n 3", "/home/a/my runs/app", "app"},
		{"/usr/bin/python3.11 -u -X dev src/train.py --epochs 3", "", "python train.py"},
		{"python -m mpi4py sim.py", "", "python sim.py"},
		{"python3 -c print(1)", "", "python"},
		{"", "", "unknown program"},
	} {
		job := profile.Job{Command: c.command, Executable: c.executable}
		if got := job.Application(); got != c.want {
			t.Errorf("%q: got %q, want %q", c.command, got, c.want)
		}
	}
}
