package main

import "github.com/spf13/cobra"

func whatifCommand() *cobra.Command { return &cobra.Command{Use: "whatif"} }
