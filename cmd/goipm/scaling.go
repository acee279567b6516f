package main

import "github.com/spf13/cobra"

func scalingCommand() *cobra.Command { return &cobra.Command{Use: "scaling"} }
