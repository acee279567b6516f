package gather

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"goipm/internal/atomicfile"
	"goipm/internal/fold"
	"goipm/report/profile"
	"goipm/report/xmllog"
	"goipm/runtime/config"
)

// ParallelFrom is the number of ranks from which IPM_LOGWRITER=auto takes the parallel writer.
const ParallelFrom = 2048

// A rank that sums up so many others collects its garbage early, so that its memory stays near what is live.
const (
	frugalFrom    = 2048
	frugalPercent = 10
)

const (
	maxMessages = 20
	serial      = "serial"
	parallel    = "parallel"
)

// Options is what a rank brings besides its profile.
type Options struct {
	Config   config.Config // only the root's counts
	Messages []string      // lines that this rank wants said on stderr
	// Conclude, if set, is called once on the root, before the log is written.
	Conclude func(*profile.Summary)
	// LogLimit, unless it is 0, is the size up to which the root adds the names of sites to the log.
	LogLimit int
	// Drafted, if set, is told on the root of a hidden file that a kill would leave behind.
	Drafted func(path string)
	// Writer, if set, does the writing of the serial writer.
	Writer FileWriter
}

// Result is what came of a gather.
type Result struct {
	Root    bool
	Summary *profile.Summary // on the root
	LogPath string           // absolute; "" if no log was written
	Saved   bool             // this rank is in the log, or no log was wanted
	// Messages, on the root, are all ranks' distinct lines, and then what went wrong with the log.
	Messages []string
}

// part is what a subtree sends up.
type part struct {
	Summary  profile.Summary
	Messages []string
}

func (p *part) say(lines ...string) {
	for _, line := range lines {
		if len(p.Messages) < maxMessages && !slices.Contains(p.Messages, line) {
			p.Messages = append(p.Messages, line)
		}
	}
}

// order is the root's word to all: to write their part of the log, or, without a Writer, that all is over.
type order struct {
	Writer      string
	Terse, Gzip bool
	Nested      bool
	Hosts       int
	Start, End  time.Time
	Path        string // the file being written, or in the last order the log
	Saved       bool
}

func (o *order) apply(job *profile.Job) {
	job.Hosts, job.Start, job.End, job.Nested, job.LogWriter = o.Hosts, o.Start, o.End, o.Nested, o.Writer
}

// Run reduces the ranks to a summary and writes the log. Every rank of t must
// call it; with a nil t the rank writes a log of its own. It returns on every
// rank whatever fails on one, as long as t delivers. rank is not changed.
func Run(t Transport, rank *profile.Rank, options Options) Result {
	node := newTree(t)
	if node.span >= frugalFrom {
		debug.SetGCPercent(frugalPercent) // and it stays so for the banner, after which the process ends
	}
	all := summarise(node, rank, options.Messages)
	if !node.root() {
		return follow(node, rank)
	}
	job := &all.Summary.Job
	job.Hosts, job.Nested = all.Summary.Hosts(), options.Config.Nested
	job.LogWriter = chooseWriter(t, options.Config.LogWriter)
	if options.Conclude != nil {
		if err := attempt(func() error { options.Conclude(&all.Summary); return nil }); err != nil {
			all.say(fmt.Sprintf("call sites may lack their names: %v", err))
		}
	}
	result := Result{Root: true, Summary: &all.Summary, Messages: all.Messages, Saved: true}
	if options.Config.Log != "none" {
		lead(node, rank, &options, &result)
	}
	spread(node, order{Path: result.LogPath, Saved: result.LogPath != "" || options.Config.Log == "none"})
	return result
}

// Share returns the root's value on every rank, or the zero value on one that it did not reach. Every rank of t must call it.
func Share[T any](t Transport, value T) T { return spread(newTree(t), value) }

func summarise(node tree, rank *profile.Rank, messages []string) *part {
	all := &part{}
	all.say(messages...)
	if err := attempt(func() error { all.Summary.Add(rank); return nil }); err != nil {
		all.Summary = profile.Summary{}
		all.say(fmt.Sprintf("a rank is missing from the summary: %v", err))
	}
	// Growing step by step would leave copies behind.
	all.Summary.Rows = slices.Grow(all.Summary.Rows, node.span-1)
	all.Summary.Timing.Ranks = slices.Grow(all.Summary.Timing.Ranks, node.span-1)
	reduce(node, all, func(_ int, child *part, err error) {
		if err == nil {
			all.say(child.Messages...)
			err = attempt(func() error { all.Summary.Merge(&child.Summary); return nil })
		}
		if err != nil {
			all.say(fmt.Sprintf("some ranks are missing from the summary: %v", err))
		}
	})
	return all
}

func chooseWriter(t Transport, wanted string) string {
	if t != nil && (wanted == parallel || wanted != serial && t.Size() >= ParallelFrom) {
		return parallel
	}
	return serial
}

func follow(node tree, rank *profile.Rank) Result {
	var failure error
	for {
		o := spread(node, order{})
		if o.Writer == "" {
			return Result{LogPath: o.Path, Saved: o.Saved && failure == nil}
		}
		var task []byte
		task, failure = encodeTask(rank, &o)
		_ = write(node, &o, task, nil) // the root has been told
	}
}

// lead writes the log, and tries the serial writer if the parallel one fails.
func lead(node tree, rank *profile.Rank, options *Options, result *Result) {
	job := &result.Summary.Job
	var name logName
	err := attempt(func() error { name = nameLog(job, rank.Rank, node.Transport == nil, options.Config); return nil })
	if err == nil {
		err = leadOnce(node, rank, options, name, result)
	}
	if failure := err; failure != nil && job.LogWriter == parallel {
		job.LogWriter = serial
		if err = leadOnce(node, rank, options, name, result); err == nil {
			result.Messages = append(result.Messages, fmt.Sprintf("the parallel writer failed (%v), so the serial one wrote the log", atomicfile.Cause(failure)))
		}
	}
	switch {
	case err != nil:
		result.Saved = false
		result.Messages = append(result.Messages, fmt.Sprintf(
			"cannot write the log in %s: %v. Set IPM_LOGDIR to a folder that can be written; goipm recover can still write this job's log",
			cmp.Or(name.folder, "."), atomicfile.Cause(err)))
	case result.LogPath != name.path(0):
		result.Messages = append(result.Messages, fmt.Sprintf("%s exists, so the log is %s", name.path(0), result.LogPath))
	}
}

func leadOnce(node tree, rank *profile.Rank, options *Options, name logName, result *Result) error {
	job, settings := &result.Summary.Job, options.Config
	o := order{
		Writer: job.LogWriter, Terse: settings.Log == "terse", Gzip: settings.Gzip,
		Nested: job.Nested, Hosts: job.Hosts, Start: job.Start, End: job.End,
	}
	header, err := encodePart(&o, func() []byte { return xmllog.AppendHeader(make([]byte, 0, usualPart), job) })
	if err != nil {
		return err
	}
	file, err := createDraft(name.folder, o.Writer == parallel, options)
	if err != nil {
		return err
	}
	defer file.Discard()
	o.Path = file.Path()
	spread(node, o)
	task, failure := encodeTask(rank, &o)
	if err = write(node, &o, append(header, task...), file); err != nil {
		return err
	}
	footer, err := encodePart(&o, func() []byte {
		return fold.Footer(result.Summary, cmp.Or(options.LogLimit, fold.Unlimited)-int(file.size))
	})
	if err == nil {
		err = writerOf(node, &o, file)(file.size, footer)
	}
	if err != nil {
		return err
	}
	result.LogPath, err = file.publish(name)
	result.Saved = failure == nil
	return err
}
