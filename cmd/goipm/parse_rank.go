package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"goipm/report/formats"
)

func addRankFlag(command *cobra.Command) {
	command.Flags().Int("rank", 0, "the `rank` whose calls --format sequence prints (default 0)")
}

// chooseRank passes --rank to the format.
func chooseRank(command *cobra.Command, format formats.Format) error {
	rank, err := command.Flags().GetInt("rank")
	switch {
	case err != nil || !command.Flags().Changed("rank"):
		return err
	case format.OfRank == nil:
		return fmt.Errorf("--format %s covers every rank; leave out --rank, or use it with --format sequence", format.Name)
	case rank < 0:
		return fmt.Errorf("--rank %d: ranks are numbered from 0", rank)
	}
	format.OfRank(rank)
	return nil
}
