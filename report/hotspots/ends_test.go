package hotspots

import (
	"testing"

	"goipm/report/profile"
)

func TestOnlyTheWorkAroundACallIsTheWrappers(t *testing.T) {
	const call = " wrap_Waitall@goipm/mpi-openmpi.so exchange@app main@app"
	for stack, want := range map[string]bool{
		call: true,
		"syscall@libc.so.6 goipm_probe@libgoipm.so" + call: true,
		"poll@libc.so.6 PMPI_Waitall@libmpi.so.40" + call:  false,
		"own_operation@app" + call:                         false,
		"write@libc.so.6 write@libgoipm.so dump@app":       false,
		"memcpy@libc.so.6 pack@mpi-helpers.so main@app":    false,
	} {
		var s profile.Summary
		if got := InWrapper(&s, placed(&s, stack)); got != want {
			t.Errorf("%s: got %t", stack, got)
		}
	}
}

func TestMainIsFoundInAStrippedProgram(t *testing.T) {
	const start = " __libc_start_call_main@libc.so.6 __libc_start_main@libc.so.6 @app"
	for stack, want := range map[string]int{
		"step@app main@app" + start:                  1,
		"exp@libm.so.6 @libsolver.so @app" + start:   2,
		"@app __libc_start_call_main@libc.so.6":      0,
		"work@app start_thread@libc.so.6 @libc.so.6": -1,
		"__libc_start_main@libc.so.6 _start@app":     -1,
	} {
		var s profile.Summary
		if got := depthOfMain(&s, placed(&s, stack)); got != want {
			t.Errorf("%s: got %d, want %d", stack, got, want)
		}
	}
}
