package main

import (
	"github.com/spf13/cobra"

	"goipm/internal/epilog"
)

func epilogCommand() *cobra.Command {
	var settings string
	var worker bool
	command := &cobra.Command{
		Use:    "epilog [JOB USER]",
		Short:  "Write the logs of an ending job's killed runs; libexec/goipm/epilog runs this",
		Hidden: true,
		RunE: func(command *cobra.Command, arguments []string) error {
			if worker {
				return epilog.Work(command.InOrStdin(), command.OutOrStdout())
			}
			return epilog.Run(settings, arguments, []string{"epilog", "--worker"}, command.ErrOrStderr())
		},
	}
	command.Flags().StringVar(&settings, "settings", "", "the site's `FILE` of settings")
	command.Flags().BoolVar(&worker, "worker", false, "be the process that becomes the user")
	return command
}
