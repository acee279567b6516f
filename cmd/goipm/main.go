// Command goipm reads the logs that libgoipm.so and IPM write, and helps to make them.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"goipm/internal/version"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{Use: "goipm", Version: version.Number, SilenceUsage: true}
	root.AddCommand(
		runCommand(), parseCommand(), checkCommand(), compareCommand(), scalingCommand(), whatifCommand(),
		topCommand(), recoverCommand(), workloadCommand(), doctorCommand(), eventsCommand(), linkFlagsCommand(),
	)
	return root
}

func main() {
	if rootCommand().Execute() != nil {
		os.Exit(1)
	}
}
