// Package load turns log files into an analysed report.
package load

import (
	"goipm/report/analysis"
	"goipm/report/profile"
)

// Options say how much work to do beyond the summary.
type Options struct {
	Traffic       bool
	Symbols       bool
	SymbolFolders []string
	Replay        bool                    // use the journal if it lies beside the log
	Progress      func(read, total int64) // may be nil
	Visit         func(*profile.Rank)     // sees each rank as it is read; may be nil
}

// Report reads one run: a log, "-" for stdin, or the files that its ranks wrote one by one.
// An error names the file and the cause in one line.
func Report(paths []string, options Options) (*analysis.Report, error) { return nil, nil }
