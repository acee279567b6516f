package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goipm/report/safetext"
)

// A study is what scaling, compare and workload make of many runs.
type study interface {
	WriteText(io.Writer) error
	WriteCSV(io.Writer) error
	WriteHTML(io.Writer) error
	WriteJSON(io.Writer) error
}

// studyOutput is the flags that say how and where a study is written.
type studyOutput struct {
	format, path, usual string
	metrics             bool // the study is a metricsStudy
}

// A metricsStudy can also be written for a dashboard.
type metricsStudy interface{ WritePrometheus(io.Writer) error }

func (o *studyOutput) formats() []string {
	if o.metrics {
		return []string{"text", "csv", "html", "json", "prometheus"}
	}
	return []string{"text", "csv", "html", "json"}
}

func (o *studyOutput) addFlags(command *cobra.Command, usual string) {
	o.usual = usual
	formats := o.formats()
	last := len(formats) - 1
	command.Flags().StringVarP(&o.format, "format", "f", "", strings.Join(formats[:last], ", ")+" or "+formats[last]+" (default "+usual+", or what the name after -o implies)")
	command.Flags().StringVarP(&o.path, "output", "o", "", "the `file` to write, or - for the standard output")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// settle checks the flags, so that a slip shows before the logs are read.
func (o *studyOutput) settle() error {
	implied := map[string]string{".txt": "text", ".csv": "csv", ".html": "html", ".htm": "html", ".json": "json"}[strings.ToLower(filepath.Ext(o.path))]
	if o.metrics && strings.EqualFold(filepath.Ext(o.path), ".prom") {
		implied = "prometheus"
	}
	if o.format = cmp.Or(strings.ToLower(o.format), implied, o.usual); !slices.Contains(o.formats(), o.format) {
		return fmt.Errorf("--format %s: the formats are %s", o.format, strings.Join(o.formats(), ", "))
	}
	if info, err := os.Stat(filepath.Dir(o.path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no such folder; name another file with -o", o.path)
	}
	return nil
}

// write writes the study. Its notes go to stderr too, unless they are already before the user's eyes.
func (o *studyOutput) write(command *cobra.Command, s study, inputs, notes []string) error {
	path := o.path
	if path == "" && o.format == "html" {
		path = command.Name() + ".ipm.html"
	}
	write := map[string]func(io.Writer) error{"text": s.WriteText, "csv": s.WriteCSV, "html": s.WriteHTML, "json": s.WriteJSON}[o.format]
	if o.format == "prometheus" {
		write = s.(metricsStudy).WritePrometheus
	}
	if err := writeOutput(command.OutOrStdout(), path, inputs, write); err != nil {
		return err
	}
	if o.format == "csv" {
		for _, note := range notes {
			command.PrintErrln("goipm: note:", safetext.Line(note))
		}
	}
	if path != o.path {
		_, err := fmt.Fprintln(command.OutOrStdout(), path)
		return err
	}
	return nil
}

// expandLogs replaces each folder by the logs in it, and each pattern that the shell was kept from by its matches.
func expandLogs(names []string) ([]string, error) {
	var logs []string
	for _, name := range names {
		info, err := os.Stat(name)
		found := []string{name}
		if err == nil && info.IsDir() {
			if found, err = logsIn(name); err != nil {
				return nil, err
			}
		} else if matches, _ := filepath.Glob(name); err != nil && len(matches) > 0 {
			found = matches // a pattern that is malformed or matches nothing is reported as a missing file
		}
		logs = append(logs, found...)
	}
	return logs, nil
}

func logsIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var logs []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".xml") {
			logs = append(logs, filepath.Join(folder, name))
		}
	}
	if len(logs) == 0 {
		return nil, fmt.Errorf("%s: there is no .xml or .xml.gz file in this folder", folder)
	}
	return logs, nil
}
