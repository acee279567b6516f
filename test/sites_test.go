package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/test/harness"
)

func TestCallSiteHasItsLineOrNoneAtAll(t *testing.T) {
	source, err := os.ReadFile(harness.Program("kernels.c"))
	if err != nil {
		t.Fatal(err)
	}
	kernel := strings.Index(string(source), "void imbalance(")
	call := kernel + strings.Index(string(source[kernel:]), "MPI_Allreduce")
	want := fmt.Sprint("imbalance kernels.c:", 1+strings.Count(string(source[:call]), "\n"))

	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		archive, app := t.TempDir(), filepath.Join(t.TempDir(), "app")
		built := mpi.Build(t, "kernels.c", "-fopenmp")
		harness.Bare(t, []string{"cp", built, archive}).Succeeded()
		harness.Bare(t, []string{"objcopy", "--strip-all", built, app}).Succeeded()
		run := harness.Profiled(t, mpi.Launch(2, app, "imbalance")).Succeeded()
		site := func(flags ...string) string {
			text := harness.Goipm(t, append([]string{"parse", "--format", "csv", run.Log()}, flags...)...).Succeeded().Stdout
			_, rest, _ := strings.Cut(text, "\nsites,,MPI_Allreduce at ")
			name, _, _ := strings.Cut(rest, ",")
			return name
		}
		if got := site(); !strings.HasPrefix(got, "app+0x") {
			t.Errorf("the site in a stripped binary is %q", got)
		}
		if got := site("--symbols", archive); got != want {
			t.Errorf("with a copy at hand the site is %q, want %q", got, want)
		}

		// IPM's block holds no site, so the log must give it back letter for letter.
		block := func(banner string) string {
			before, _, _ := strings.Cut(banner[strings.Index(banner, "##IPM"):], "#\n##")
			return before
		}
		if parsed := harness.Goipm(t, "parse", "--format", "text", run.Log()).Succeeded().Stdout; block(parsed) != block(run.Stdout) {
			t.Errorf("the job printed\n%s\nand goipm parse\n%s", run.Stdout, parsed)
		}
	})
}
