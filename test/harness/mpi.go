package harness

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// MPI is one installed MPI library.
type MPI struct {
	Name             string
	CC, CXX, Fortran string
	Launcher         string
	Flags            []string // for every compilation
	Environment      []string // for its compilers
}

// OpenMPI returns the system's Open MPI.
func OpenMPI() MPI { return system("openmpi") }

// MPICH returns the system's MPICH.
func MPICH() MPI { return system("mpich") }

func system(name string) MPI {
	return MPI{Name: name, CC: "mpicc." + name, CXX: "mpicxx." + name, Fortran: "mpif90." + name, Launcher: "mpirun." + name}
}

// Tools returns the folder with the environments that make deps has installed from conda-forge.
func Tools() string {
	if tools := os.Getenv("GOIPM_TOOLS"); tools != "" {
		return tools
	}
	return filepath.Join(Root(), "build", "tools")
}

// Conda returns an MPI that make deps has installed from conda-forge: "openmpi40", "openmpi5" or "mpich5".
func Conda(name string) MPI {
	tools := Tools()
	bin := filepath.Join(tools, name, "bin")
	return MPI{
		Name: name, CC: bin + "/mpicc", CXX: bin + "/mpicxx", Fortran: bin + "/mpifort", Launcher: bin + "/mpiexec",
		Flags: []string{"-Wl,--allow-shlib-undefined", "-Wl,--disable-new-dtags", "-Wl,-rpath," + filepath.Join(tools, name, "lib")},
		Environment: []string{
			"OMPI_CC=gcc", "OMPI_CXX=g++", "OMPI_FC=gfortran", "MPICH_CC=gcc", "MPICH_CXX=g++",
			"MPICH_FC=" + bin + "/gfortran", // the one that can read its modules
		},
	}
}

// StandardABI returns MPICH 5 with the ABI of the MPI 5 standard, which has no Fortran bindings.
func StandardABI() MPI {
	mpi := Conda("mpich5")
	mpi.Name, mpi.CC, mpi.CXX, mpi.Fortran = "abi", mpi.CC+"_abi", mpi.CXX+"_abi", ""
	return mpi
}

// EachMPI runs a subtest for the system's Open MPI and MPICH.
func EachMPI(t *testing.T, test func(*testing.T, MPI)) { Each(t, []MPI{OpenMPI(), MPICH()}, test) }

// EveryMPI runs a subtest for every MPI and ABI that goipm is tested with.
func EveryMPI(t *testing.T, test func(*testing.T, MPI)) {
	Each(t, []MPI{OpenMPI(), MPICH(), Conda("openmpi5"), Conda("mpich5"), StandardABI()}, test)
}

// Each runs a subtest for each of the given MPIs.
func Each(t *testing.T, mpis []MPI, test func(*testing.T, MPI)) {
	for _, mpi := range mpis {
		t.Run(mpi.Name, func(t *testing.T) { test(t, mpi) })
	}
}

// Build compiles a file of test/programs with the MPI's compiler for its language.
func (m MPI) Build(t testing.TB, source string, flags ...string) string {
	t.Helper()
	compiler := m.CC
	switch filepath.Ext(source) {
	case ".cpp":
		compiler = m.CXX
	case ".f90", ".F90":
		compiler = m.Fortran
	}
	return build(t, compiler, source, append(flags[:len(flags):len(flags)], m.Flags...), m.Environment)
}

// Launch returns the command that runs a program on some ranks.
func (m MPI) Launch(ranks int, command ...string) []string {
	return append([]string{m.Launcher, "-n", strconv.Itoa(ranks)}, command...)
}

// Case builds a C program of test/programs and returns the command that runs it on 2 ranks.
func (m MPI) Case(t testing.TB, source string, arguments ...string) []string {
	t.Helper()
	return m.Launch(2, append([]string{m.Build(t, source)}, arguments...)...)
}
