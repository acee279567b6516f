package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"goipm/internal/perfevent"
	"goipm/internal/rapl"
)

func eventsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "events [NAME...]",
		Short: "List the events that this machine can count, and why not the rest",
		Long: `List the events that IPM_HPM takes, by whether you can count them on this machine.
Run it on a compute node: a login node may differ.

With names, only those are tried, and the exit status is 1 unless all can be counted.
libpfm4's names work only in a job.`,
		Example: "  goipm events\n  srun -N 1 goipm events cache PAPI_TOT_INS r01c2",
		RunE: func(command *cobra.Command, names []string) error {
			catalogue := perfevent.Catalogue(perfevent.ThisCPU())
			if len(catalogue) == 0 {
				return perfevent.Check().Software
			}
			if len(names) == 0 {
				text, _ := eventsText(catalogue, perfevent.Try)
				_, err := io.WriteString(command.OutOrStdout(), text+eventsFooter(catalogue))
				return err
			}
			choice := perfevent.Choose(strings.Join(names, ","), catalogue, nil)
			if len(choice.Complaints) > 0 {
				return errors.New(choice.Complaints[0])
			}
			text, absent := eventsText(choice.Events, perfevent.Try)
			if _, err := io.WriteString(command.OutOrStdout(), text); err != nil || absent == 0 {
				return err
			}
			return fmt.Errorf("%d of %d events cannot be counted here", absent, len(choice.Events))
		},
	}
}

// eventsText lists the events that can be counted, and the others under their reasons.
func eventsText(events []perfevent.Event, try func(perfevent.Event) (bool, error)) (text string, absent int) {
	const counted = "Can be counted:"
	headings, rows := []string{counted}, map[string][]string{}
	for _, event := range events {
		heading, help := counted, event.Help
		if userOnly, err := try(event); err != nil {
			heading = fmt.Sprintf("Cannot be counted, since %v:", err)
			absent++
		} else if userOnly {
			help += ", in user mode only"
		}
		if len(event.Aliases) > 0 {
			help += " (also " + strings.Join(event.Aliases, ", ") + ")"
		}
		if rows[heading] == nil && heading != counted {
			headings = append(headings, heading)
		}
		rows[heading] = append(rows[heading], "  "+event.Name+"\t"+help+"\n")
	}
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 28, 0, 2, ' ', 0)
	for _, heading := range headings {
		if rows[heading] != nil {
			_, _ = io.WriteString(columns, heading+"\n"+strings.Join(rows[heading], "")+"\n")
		}
	}
	_ = columns.Flush() // a strings.Builder cannot fail
	return out.String(), absent
}

func eventsFooter(catalogue []perfevent.Event) string {
	text := "Sets:\n"
	for _, set := range perfevent.Sets(catalogue) {
		text += fmt.Sprintf("  %-9s%s\n", set.Name, strings.Join(set.Events, ", "))
	}
	text += "\nIPM_HPM also takes raw codes (r01c2), and libpfm4's names where that library is installed.\n" +
		"After a name, :u counts user mode only and :k the kernel only.\n"
	if _, err := rapl.Open(rapl.Folder); err != nil {
		return text + fmt.Sprintf("Energy cannot be measured, since %v.\n", err)
	}
	return text + "Energy is measured, by RAPL.\n"
}
