package main

import "github.com/spf13/cobra"

func recoverCommand() *cobra.Command { return &cobra.Command{Use: "recover"} }
