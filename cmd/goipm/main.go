// Command goipm reads the logs that libgoipm.so and IPM write, and helps to make them.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goipm/internal/version"
	"goipm/report/safetext"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "goipm",
		Short: "Profile MPI and OpenMP programs, and say where their time was lost",
		Example: `  goipm run -- mpirun -n 4 ./app     profile a job and write its report
  goipm parse app.ipm.xml            write the report of a log, goipm's or IPM's
  goipm compare old.ipm.xml new.ipm.xml`,
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
		// Left to cobra, an unknown command gets several lines.
		Args:                       unknownCommand,
		RunE:                       func(root *cobra.Command, _ []string) error { return root.Help() },
		SuggestionsMinimumDistance: 2,
	}
	root.AddCommand(
		runCommand(), parseCommand(), checkCommand(), compareCommand(), scalingCommand(), whatifCommand(), orderCommand(),
		topCommand(), recoverCommand(), workloadCommand(), doctorCommand(), eventsCommand(), linkFlagsCommand(), epilogCommand(),
	)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	return root
}

func unknownCommand(root *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return nil
	}
	remedy := "see goipm --help"
	if near := root.SuggestionsFor(arguments[0]); len(near) > 0 {
		remedy = "did you mean " + strings.Join(near, " or ") + "?"
	} else if strings.Contains(arguments[0], ".xml") {
		remedy = "to read a log, use goipm parse " + arguments[0]
	}
	return fmt.Errorf("there is no command %q; %s", arguments[0], remedy)
}

// ipmSpellings gives ipm_parse's options the second dash that cobra needs.
func ipmSpellings(arguments []string) []string {
	arguments = slices.Clone(arguments)
	for i := 1; i < len(arguments) && arguments[0] == "parse" && arguments[i] != "--"; i++ {
		if arguments[i] == "-html" || arguments[i] == "-full" || arguments[i] == "-help" {
			arguments[i] = "-" + arguments[i]
		}
	}
	return arguments
}

// exitWith is the error of a command that has said all there is to say, and only needs that exit status.
type exitWith int

func (status exitWith) Error() string { return fmt.Sprint("exit status ", int(status)) }

// execute runs a command line and returns its exit status.
func execute(arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, ipmSpellings(arguments)...)) // for nil, cobra would take the process's
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if err == nil {
		return 0
	}
	var status exitWith
	if errors.As(err, &status) {
		return int(status)
	}
	root.PrintErrln("goipm:", safetext.Line(err.Error()))
	return 1
}

func main() { os.Exit(executeCapped(os.Args[1:])) }
