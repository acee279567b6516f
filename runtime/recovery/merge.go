package recovery

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"time"

	"goipm/internal/atomicfile"
	"goipm/internal/fold"
	"goipm/report/profile"
	"goipm/report/symbols"
	"goipm/report/waitfor"
	"goipm/report/xmllog"
)

const symbolBudget = 10 * time.Second

// Ranks yields the ranks of a log that Write has written, and then at most one error.
func Ranks(path string) iter.Seq2[*profile.Rank, error] {
	return func(yield func(*profile.Rank, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close() //nolint:errcheck // it was only read
		buffer := bufio.NewReader(file)
		var text io.Reader = buffer
		if magic, _ := buffer.Peek(2); string(magic) == "\x1f\x8b" {
			text, err = gzip.NewReader(buffer)
		}
		for log := xmllog.NewReader(text); err == nil; {
			var r *profile.Rank
			if r, err = log.Next(); err == nil && !yield(r, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, fmt.Errorf("%s: %w", path, err))
		}
	}
}

// choice is the latest account of one rank.
type choice struct {
	source       int
	host         string
	start, end   time.Time
	offset, size int64 // of its text in the spool
}

// mergeOptions is how a log is put together.
type mergeOptions struct {
	limit   int           // the names of sites fill what the ranks leave of so many bytes
	symbols time.Duration // for finding those names
	terse   bool
	over    time.Time // when the scheduler's job was found to have ended, if it was
}

// merge writes one log with the ranks of all sources, holding one rank in
// memory at a time. The first source wins among accounts that are equally late.
func merge(out io.Writer, sources []string, scratch string, options mergeOptions) error {
	choices, job, err := choose(sources)
	if err != nil {
		return err
	}
	spool, err := atomicfile.Create(scratch, 0o600)
	if err != nil {
		return err
	}
	defer spool.Discard()
	var summary profile.Summary
	var graph waitfor.Graph
	var offset int64
	for i, source := range sources {
		var part profile.Summary // since adding ranks out of order is slow
		for r, err := range Ranks(source) {
			if err != nil {
				return err
			}
			if c := choices[r.Rank]; c != nil && c.source == i && c.size == 0 {
				r.Job.Hosts, r.Job.Start, r.Job.End = job.Hosts, job.Start, job.End
				n, err := spool.Write(xmllog.AppendRank(nil, r, options.terse))
				if err != nil {
					return err
				}
				c.offset, c.size, offset = offset, int64(n), offset+int64(n)
				part.Add(r)
				graph.Add(r)
			}
		}
		summary.Merge(&part)
	}
	if cycle := graph.Cycle(true); cycle != nil {
		summary.Warn(cycle.String())
	}
	if gap := options.over.Sub(job.End).Round(time.Second); gap >= waitfor.Patience {
		summary.Warn(fmt.Sprintf("the scheduler's job ended %v after this run's last sign of life; if the run hung until then, its times lack that much", gap))
	}
	symbols.Resolve(&summary, symbols.Options{Budget: options.symbols})
	summary.Job.LogWriter = "serial"
	header, err := out.Write(xmllog.AppendHeader(nil, &summary.Job))
	for _, rank := range slices.Sorted(maps.Keys(choices)) {
		if err == nil {
			_, err = io.Copy(out, io.NewSectionReader(spool, choices[rank].offset, choices[rank].size))
		}
	}
	if err == nil {
		_, err = out.Write(fold.Footer(&summary, options.limit-header-int(offset)))
	}
	return err
}

// choose also returns the hosts and times of the whole job.
func choose(sources []string) (choices map[int]*choice, job profile.Job, err error) {
	choices = map[int]*choice{}
	for i, source := range sources {
		for r, err := range Ranks(source) {
			if err != nil {
				return nil, job, err
			}
			if known := choices[r.Rank]; known == nil || r.End.After(known.end) {
				choices[r.Rank] = &choice{source: i, host: r.Host, start: r.Start, end: r.End}
			}
		}
	}
	if len(choices) == 0 {
		return nil, job, errors.New("no rank's state could be read")
	}
	hosts := map[string]bool{}
	for _, c := range choices {
		if len(hosts) == 0 || c.start.Before(job.Start) {
			job.Start = c.start
		}
		if c.end.After(job.End) {
			job.End = c.end
		}
		hosts[c.host] = true
	}
	job.Hosts = len(hosts)
	return choices, job, nil
}
