package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"goipm/internal/doctor"
	"goipm/report/safetext"
	"goipm/report/table"
)

func doctorCommand() *cobra.Command {
	var compiler string
	command := &cobra.Command{
		Use:   "doctor [PROGRAM...]",
		Short: "Check the library, the MPI, counters and folders, and say how to fix what is wrong",
		Long: `Check that a job on this host would be profiled, and say how to fix each problem.
It builds and profiles a small MPI program, and checks the settings, counters and folders.
It tries each GPU adapter in a process of its own; a host without a GPU is fine.
With a PROGRAM, it also checks that LD_PRELOAD can reach that.

The exit status is 1 if there is a problem. A note says what a profile would lack.`,
		Example: "  goipm doctor\n  srun -N 1 goipm doctor --mpicc cc ./app",
		RunE: func(command *cobra.Command, programs []string) error {
			var text strings.Builder
			problems := 0
			for _, result := range doctor.Examine(compiler, programs) {
				fmt.Fprintf(&text, "%-8s %-13s %s\n", result.Grade, result.Subject, safetext.Line(result.Text))
				if result.Remedy != "" {
					fmt.Fprintf(&text, "%-22s fix: %s\n", "", safetext.Line(result.Remedy))
				}
				if result.Grade == doctor.Problem {
					problems++
				}
			}
			if _, err := io.WriteString(command.OutOrStdout(), text.String()); err != nil || problems == 0 {
				return err
			}
			return fmt.Errorf("found %s", table.Plural(problems, "problem"))
		},
	}
	command.Flags().StringVar(&compiler, "mpicc", "mpicc", "the C `COMPILER` of the MPI to try")
	return command
}
