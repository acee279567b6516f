// Package load turns log files into an analysed report. It deals with how a
// log is stored: compression, a byte-order mark, and a run that lies in several files.
// It refuses a log whose report would take too much memory.
package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"goipm/record/journal"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	"goipm/report/safetext"
	"goipm/report/symbols"
	"goipm/report/waits"
	"goipm/report/xmllog"
)

// Stdin is the path that stands for the standard input.
const Stdin = "-"

// Options say how much work to do beyond the summary.
type Options struct {
	Traffic       bool
	Symbols       bool
	SymbolFolders []string
	Replay        bool                    // use the journal if it lies beside the log
	Progress      func(read, total int64) // may be nil; total is 0 if it is not known
	Replaying     func(done, total int64) // the same for the replay
	Visit         func(*profile.Rank)     // sees each rank as it is read; may be nil
	Stdin         io.Reader               // nil for the process's own
	// Large is called once, before the run takes more than some tens of MB. It may block, so that
	// a caller who reads many runs at once holds only one large one. It may be nil.
	Large func()
	// Part cuts the Report to a part of the run. Visit then sees the ranks of the part, and none unless there is a trace.
	Part Selection
}

// Report reads one run: a log, "-" for stdin, or the files that its ranks wrote one by one.
// An error names the file and the cause in one line.
func Report(paths []string, options Options) (*analysis.Report, error) {
	var spool spool
	defer spool.close()
	reading := options
	if !options.Part.Whole() {
		reading.Visit = spool.add
	}
	run, err := read(paths, reading)
	if err != nil {
		return nil, err
	}
	s := run.summary
	var replayed *profile.Replay
	journal := ""
	if options.Replay {
		journal, replayed = run.replay(s)
	}
	if options.Symbols {
		symbols.Resolve(s, symbols.Options{Folders: options.SymbolFolders})
	}
	report := analysis.Analyse(s, replayed)
	report.Traffic, report.Journal = run.summer.traffic, journal
	if paths[0] != Stdin {
		report.LogPath = paths[0]
	}
	if options.Part.Whole() {
		return report, nil
	}
	if report, err = cut(report, &spool, options); err != nil {
		return nil, errors.New(safetext.Line(name(paths[0]) + ": " + err.Error()))
	}
	return report, nil
}

// Summary reads one run as Report does, and draws no conclusions.
func Summary(paths []string, options Options) (*profile.Summary, error) {
	run, err := read(paths, options)
	if err != nil {
		return nil, err
	}
	return run.summary, nil
}

// A run gathers the ranks of one job.
type run struct {
	options   Options
	meter     meter
	summer    summer
	budget    budget
	summary   *profile.Summary
	notes     profile.Summary // holds only what is about no present rank
	places    map[profile.SiteKey]xmllog.Place
	files     map[int]int // which file each rank came from
	first     profile.Job
	firstPath string
	// journal is what the log at journalLog calls the trace.
	journal, journalLog string
}

func read(paths []string, options Options) (*run, error) {
	if len(paths) == 0 {
		return nil, errors.New("no log was named")
	}
	r := &run{options: options, files: map[int]int{}, places: map[profile.SiteKey]xmllog.Place{}}
	if options.Traffic {
		r.summer.traffic = &profile.Traffic{}
	}
	if r.meter.progress = options.Progress; options.Progress != nil && !slices.Contains(paths, Stdin) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				r.meter.total += info.Size()
			}
		}
	}
	err := r.readFiles(paths)
	if r.summary = r.summer.finish(); err != nil {
		return nil, err
	}
	r.annotate(r.summary)
	if err := r.checkReport(r.summary); err != nil {
		return nil, errors.New(safetext.Line(name(paths[0]) + ": " + err.Error()))
	}
	return r, nil
}

func (r *run) readFiles(paths []string) error {
	var unusable error
	for i, path := range paths {
		err := r.file(i, path)
		if err == nil {
			continue
		}
		var pathError *fs.PathError
		if errors.As(err, &pathError) {
			err = pathError.Err
		}
		named := errors.New(safetext.Line(name(path) + ": " + err.Error()))
		// A rank that was killed while it wrote its own file costs only that rank.
		if !errors.Is(err, errNoRank) && !errors.Is(err, xmllog.ErrEmpty) {
			return named
		}
		r.notes.Warn(named.Error())
		if unusable == nil {
			unusable = named
		}
	}
	if len(r.files) == 0 {
		return unusable
	}
	return nil
}

func name(path string) string {
	if path == Stdin {
		return "stdin"
	}
	return path
}

var errNoRank = errors.New("the log has no rank that can be used")

func (r *run) open(path string) (io.ReadCloser, error) {
	if path == Stdin && r.options.Stdin != nil {
		return io.NopCloser(r.options.Stdin), nil
	}
	if path == Stdin {
		return io.NopCloser(os.Stdin), nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, errors.New("this is a folder; name a log in it, or use goipm workload for all of them")
	}
	return os.Open(path)
}

func (r *run) file(index int, path string) error {
	file, err := r.open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	r.meter.input = file
	text, err := decode(&r.meter)
	if err != nil {
		return err
	}
	var reader *xmllog.Reader
	reader, ranks := xmllog.NewReader(watched{text, func() { r.expect(garbage * reader.Memory()) }}), 0
	for ; ; ranks++ {
		rank, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = r.add(rank, reader.Memory(), index, path)
		}
		if err != nil {
			return err
		}
	}
	if ranks == 0 {
		return whyNoRank(reader)
	}
	if text.damaged() {
		r.notes.Warn("the gzip data are damaged, so even the figures that were read may be wrong")
	}
	r.notes.Truncated = r.notes.Truncated || reader.Truncated
	for _, warning := range reader.Warnings {
		slices.Sort(warning.Ranks)
		if !slices.ContainsFunc(r.notes.Warnings, func(known profile.Warning) bool { return known.Text == warning.Text }) {
			r.budget.notes += garbage * len(warning.Text)
		}
		r.notes.Warn(warning.Text, warning.Ranks...)
	}
	for key, place := range reader.Places {
		if _, known := r.places[key]; !known && len(r.places) < profile.MaxPlaces {
			r.places[key] = place
			r.budget.notes += placeMemory(place)
		}
	}
	return r.within(r.budget.notes)
}

func whyNoRank(reader *xmllog.Reader) error {
	switch {
	case len(reader.Warnings) > 0:
		return fmt.Errorf("%w: %s", errNoRank, reader.Warnings[0].Text)
	case reader.Truncated:
		return fmt.Errorf("%w: it is cut off before the end of its first <task>", errNoRank)
	default:
		return fmt.Errorf("%w: there is no <task> in it", errNoRank)
	}
}

func (r *run) add(rank *profile.Rank, memory, file int, path string) error {
	if len(r.files) == 0 {
		r.first, r.firstPath = rank.Job, path
	}
	earlier, repeated := r.files[rank.Rank]
	foreign := rank.Job.Cookie != r.first.Cookie || rank.Job.Size != r.first.Size || rank.Job.ByIPM() != r.first.ByIPM()
	switch {
	case foreign && path != r.firstPath:
		return fmt.Errorf("it is of another run than %s; goipm compare and goipm scaling take several runs", r.firstPath)
	case repeated && earlier != file:
		return fmt.Errorf("rank %d is in an earlier file too; name the files of one run once each, or use goipm compare for two runs", rank.Rank)
	case foreign || repeated:
		r.notes.Warn("the file holds more than one run, or a rank twice; only the first was read")
		return nil
	}
	r.files[rank.Rank] = file
	if r.journal == "" && rank.Journal != "" && path != Stdin {
		r.journal, r.journalLog = rank.Journal, path
	}
	return r.sum(rank, memory)
}

// annotate adds to the sum of the ranks what is known only once all are read.
func (r *run) annotate(s *profile.Summary) {
	s.Merge(&r.notes)
	s.Inlined = map[profile.SiteKey][]profile.Source{}
	for key, logged := range r.places {
		if place := s.Places[key]; place != nil {
			if place.Source = logged.Source; logged.Inlined != nil {
				s.Inlined[key] = logged.Inlined
			}
		}
	}
	// When rank 0 writes the whole log, IPM gives its own memory for every rank.
	if memory, _ := s.Memory(); s.Job.ByIPM() && memory.Min == memory.Max {
		for i := 1; i < len(s.Rows); i++ {
			s.Rows[i].PeakMemory = 0
		}
	}
}

// replay returns the folder of the trace, if it is there, and what it shows.
func (r *run) replay(s *profile.Summary) (string, *profile.Replay) {
	if r.journal == "" {
		return "", nil
	}
	cookie, _ := strconv.ParseUint(s.Job.Cookie, 16, 64) // without one, only the name counts
	r.journal = journal.Find(r.journalLog, r.journal, cookie)
	consequence := ", so waiting and transfer are estimated"
	if s.MPIAbsent() != "" || waits.SizesMixed(s) {
		consequence = ""
	}
	if info, err := os.Stat(r.journal); err != nil || !info.IsDir() {
		s.Warn("the run's trace is not at " + r.journal + consequence)
		return "", nil
	}
	replayed, err := replay.RunWith(r.journal, s, r.options.Replaying)
	if err != nil {
		s.Warn("the trace cannot be replayed" + consequence + ": " + err.Error())
		return r.journal, nil
	}
	if replayed != nil {
		for _, text := range replayed.Warnings {
			s.Warn(text)
		}
	}
	return r.journal, replayed
}
