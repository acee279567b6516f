package main

import "github.com/spf13/cobra"

func linkFlagsCommand() *cobra.Command { return &cobra.Command{Use: "link-flags"} }
