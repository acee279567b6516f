package test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"goipm/test/harness"
)

// communicatorsOf returns the calls and bytes of each row.
func communicatorsOf(t *testing.T, report *harness.Report) map[string][2]int64 {
	t.Helper()
	var document struct {
		Communicators []struct {
			Name         string
			Size         int
			Remote       int `json:"remote_size"`
			Count, Bytes int64
			Seconds      float64
		}
	}
	report.Decode(t, &document)
	rows := map[string][2]int64{}
	for _, row := range document.Communicators {
		if rows[fmt.Sprintf("%s/%d/%d", row.Name, row.Size, row.Remote)] = [2]int64{row.Count, row.Bytes}; row.Seconds <= 0 {
			t.Errorf("%+v took no time", row)
		}
	}
	return rows
}

func TestCallsAreCountedByCommunicator(t *testing.T) {
	want := map[string][2]int64{
		"MPI_COMM_WORLD/2/0": {2 * 2, 0},
		`halo <&>"/2/0`:      {2 * 30, 2 * 10 * 60},
		"/1/0":               {2 * 3000, 2 * 3000 * 4},
		"/1/1":               {2 * 2, 2 * 7},
	}
	check := func(t *testing.T, report *harness.Report) {
		t.Helper()
		if got := communicatorsOf(t, report); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		check(t, harness.Profiled(t, mpi.Case(t, "communicators.c", "few")).Report())
	})
	mpi := harness.MPICH()
	t.Run("traced", func(t *testing.T) {
		check(t, harness.Profiled(t, mpi.Case(t, "communicators.c", "few"), "IPM_TRACE=1").Report())
	})
	t.Run("killed", func(t *testing.T) {
		state := t.TempDir()
		harness.Profiled(t, mpi.Case(t, "communicators.c", "killed"), "IPM_STATEDIR="+state)
		check(t, harness.Parse(t, harness.Goipm(t, "recover", state).Log()))
	})
	t.Run("many", func(t *testing.T) {
		rows, copies := communicatorsOf(t, harness.Profiled(t, mpi.Case(t, "communicators.c", "many")).Report()), int64(0)
		for name, row := range rows {
			if strings.HasPrefix(name, "copy ") || name == "/0/0" {
				copies += row[0]
			}
		}
		if len(rows) > 64 || copies != 2*70 {
			t.Errorf("%d rows, with %d calls on the copies", len(rows), copies)
		}
	})
}
