// Package trace appends each drained batch of MPI events to the rank's journal.
// When the journal cannot grow, it ends the trace with a warning; it never
// fails the profile, and never takes the last of a disk.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/offset"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const (
	// folderNote holds the trace's name, so that a recovered log finds it too.
	folderNote = "trace"
	// Events wait in memory until they are flushSize bytes or flushAge old: a
	// program that changes region often drains only a few at a time.
	flushSize = 64 << 10
	flushAge  = time.Second
)

// Module is the trace module.
type Module struct {
	process *modules.Process

	mu            sync.Mutex
	file          *file // nil unless a journal is being written
	cut           string
	encoders      map[uint32]*journal.Encoder
	sites         map[uint64]struct{}
	listed, lists int // how many sites the journal names, and how often it has
	waiting       []byte
	frames        statefile.Frames
	copied        []event.Event
	moves         map[*event.Thread][]event.Event // that wait for the calls between them
	merged        []event.Event
	flushed       int64  // on CLOCK_MONOTONIC
	finished      string // the path of the journal once it is closed
}

// New returns the module.
func New() modules.Module { return &Module{} }

// Start keeps the process for later: a journal needs the rank, which MPI_Init gives.
func (m *Module) Start(p *modules.Process) { m.process = p }

// Open begins the journal.
func (m *Module) Open(t *event.Thread) {
	header := m.process.State.Header
	if header.Modules&event.ModuleTrace == 0 || header.Flags&event.FlagMPI == 0 {
		return
	}
	if strings.EqualFold(strings.TrimSpace(m.process.Getenv("IPM_LOG")), "none") {
		m.process.Say("IPM_TRACE is ignored: a trace is read through its log, and IPM_LOG is none")
		return
	}
	limit, err := parseLimit(m.process.Getenv("IPM_TRACE_LIMIT"))
	if err != nil {
		m.process.Say("%v", err)
	}
	if m.begin(header, limit) && t.Region != 0 {
		m.Region(t, 0, int(t.Region))
	}
}

func (m *Module) begin(header *event.Header, limit int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file != nil {
		return false
	}
	folder := journal.FolderName(header.Cookie)
	path := filepath.Join(m.process.LogFolder, folder, journal.FileName(int(header.Rank)))
	file, err := create(path, limit, int64(header.Size), journal.AppendStart(nil, m.about()))
	if err != nil {
		m.complain("there is no trace: " + err.Error())
		return false
	}
	m.file, m.flushed = file, header.Latest.Nanos
	m.encoders, m.sites = map[uint32]*journal.Encoder{}, map[uint64]struct{}{}
	m.moves = map[*event.Thread][]event.Event{}
	m.process.State.Note(folderNote, folder)
	return true
}

func (m *Module) complain(text string) {
	m.process.Say("%s", text)
	m.process.Warn("%s", text)
}

func (m *Module) about() *journal.About {
	state := m.process.State
	h := state.Header
	host, _ := os.Hostname() // only a label
	about := &journal.About{
		Cookie: h.Cookie, Rank: int(h.Rank), Size: int(h.Size), Host: host, Main: int(state.Main()), Epoch: h.Epoch,
		Loaded: h.Loaded, Latest: h.Latest, Opened: h.Opened, Cut: m.cut, Dropped: h.Dropped,
	}
	for _, section := range state.Find(event.SectionTrace) {
		for _, o := range statefile.Slice[offset.Offset](section.Data) {
			if o.At != 0 {
				about.Offsets = append(about.Offsets, journal.Offset(o))
			}
		}
	}
	return about
}

// Region notes when a thread moved, which the events of its calls do not say.
func (m *Module) Region(t *event.Thread, from, to int) {
	if from == to {
		m.Batch(t, nil)
		return
	}
	now := m.process.Ticks()
	m.Batch(t, []event.Event{{Start: now, End: now, Role: journal.EntersRegion, Region: uint16(to)}})
}

// Moved implements modules.MoveWatcher.
func (m *Module) Moved(t *event.Thread, p modules.Passage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file == nil || m.cut != "" {
		return
	}
	moves := m.moves[t]
	for _, move := range p.Moves {
		at := p.Began + uint64(move.After)
		moves = append(moves, event.Event{Start: at, End: at, Role: journal.EntersRegion, Region: move.Region})
	}
	m.moves[t] = moves
}

// withMoves puts the thread's waiting moves among its calls.
func (m *Module) withMoves(t *event.Thread, events []event.Event) []event.Event {
	moves := m.moves[t]
	if len(moves) == 0 {
		return events
	}
	m.moves[t], m.merged = moves[:0], m.merged[:0]
	for _, e := range events {
		for e.Role == event.Call && len(moves) > 0 && moves[0].Start <= e.Start {
			m.merged, moves = append(m.merged, moves[0]), moves[1:]
		}
		m.merged = append(m.merged, e)
	}
	m.merged = append(m.merged, moves...)
	return m.merged
}

// Batch appends the events to the journal.
func (m *Module) Batch(t *event.Thread, events []event.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.append(t, events)
}

func (m *Module) append(t *event.Thread, events []event.Event) {
	if events = m.withMoves(t, events); m.file == nil || m.cut != "" || len(events) == 0 {
		return
	}
	encoder := m.encoders[t.Slot]
	if encoder == nil {
		encoder = journal.NewEncoder(int(t.Slot), m.sites)
		m.encoders[t.Slot] = encoder
	}
	m.waiting = encoder.Append(m.waiting, m.withoutPaths(events))
	m.flushIfDue()
}

// GPUBatch appends the events to the journal.
func (m *Module) GPUBatch(events []journal.GPUEvent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file != nil && m.cut == "" && len(events) > 0 {
		m.waiting = journal.AppendGPUEvents(m.waiting, events)
		m.flushIfDue()
	}
}

// flushIfDue meets a small limit batch by batch, so that what fits is kept.
func (m *Module) flushIfDue() {
	if int64(len(m.waiting)) >= min(flushSize, m.file.room()/4) ||
		m.process.State.Header.Latest.Nanos-m.flushed > int64(flushAge) {
		m.waiting = m.appendSites(m.waiting)
		m.flush()
	}
}

// withoutPaths returns the events with their innermost sites, which are all that a journal has.
func (m *Module) withoutPaths(events []event.Event) []event.Event {
	if !slices.ContainsFunc(events, func(e event.Event) bool { return statefile.IsPath(e.Site) }) {
		return events
	}
	if m.frames == nil {
		m.frames = m.process.State.Frames()
	}
	m.copied = append(m.copied[:0], events...)
	for i := range m.copied {
		m.copied[i].Site = m.frames.Innermost(m.copied[i].Site)
	}
	return m.copied
}

func (m *Module) flush() {
	header := m.process.State.Header
	err := m.file.append(journal.AppendClock(m.waiting, header.Opened, header.Latest))
	m.waiting, m.flushed = m.waiting[:0], header.Latest.Nanos
	if err != nil {
		m.cut = err.Error()
		m.complain("the trace ends early, and the profile is whole: " + m.cut)
	}
}

// Collect names the trace in the rank's profile. In the job, it ends the journal too.
func (m *Module) Collect(c *modules.Collection) {
	c.Rank.Journal, _ = statefile.Latest[string](c.State, folderNote)

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file == nil {
		return
	}
	if err := m.file.finish(journal.AppendAbout(nil, m.describe(c))); err != nil && m.cut == "" {
		text := "the trace lacks its end, and the profile is whole: " + err.Error()
		m.process.Say("%s", text)
		c.Warn(text)
	}
	m.finished, m.file = m.file.path, nil
}

// Close writes the last events.
func (m *Module) Close(*event.Thread) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for t := range m.moves {
		m.append(t, nil)
	}
	if m.file != nil && m.cut == "" {
		m.flush()
	}
}

func (m *Module) namedSites(keyOf func(address uint64) profile.SiteKey) (sites []journal.Site) {
	for _, site := range slices.Sorted(maps.Keys(m.sites)) {
		if site == 0 {
			continue
		}
		address := site
		if site >= event.NamedSites {
			address--
		}
		key := keyOf(address)
		sites = append(sites, journal.Site{
			Runtime: site, Object: key.Object, Address: key.Address,
			Function: key.Source.Function, File: key.Source.File, Line: key.Source.Line,
		})
	}
	return sites
}

// appendSites names the sites so far, for a job that is killed. Each list is whole, so after the first few
// one is written only when there are a quarter more.
func (m *Module) appendSites(to []byte) []byte {
	const freely, shareOfRoom = 16, 16
	if m.process.SiteKeys == nil || len(m.sites) == m.listed || m.lists >= freely && 4*len(m.sites) < 5*m.listed {
		return to
	}
	m.listed, m.lists = len(m.sites), m.lists+1
	about := m.about()
	about.Sites = m.namedSites(m.process.SiteKeys())
	if list := journal.AppendAbout(nil, about); int64(len(list)) < m.file.room()/shareOfRoom {
		return append(to, list...)
	}
	return to
}

func (m *Module) describe(c *modules.Collection) *journal.About {
	about := m.about()
	about.Closed, about.Host = c.End, cmp.Or(c.Rank.Host, about.Host)
	about.Sites = m.namedSites(func(address uint64) profile.SiteKey { return c.Rank.Key(c.Site(address)) })
	for _, region := range c.Rank.Regions {
		about.Regions = append(about.Regions, journal.Region{Name: region.Name, Parent: region.Parent})
	}
	return about
}

// Publish gives the trace the log's name and place. By now every rank has closed its journal, unless each writes a
// log of its own. Their trace is named after none of those, and only follows them to another folder.
func (m *Module) Publish(logPath string) {
	if m.finished == "" || logPath == "" {
		return
	}
	header, from := m.process.State.Header, filepath.Dir(m.finished)
	beside := sameFolder(filepath.Dir(from), filepath.Dir(logPath))
	var err error
	switch {
	case header.Size == 1 || !strings.Contains(filepath.Base(logPath), fmt.Sprintf(".rank%d.", header.Rank)):
		err = journal.NameAfter(logPath, from, header.Cookie)
	case !beside:
		err = move(m.finished, filepath.Join(filepath.Dir(logPath), filepath.Base(from)))
	}
	if err != nil && !beside { // beside the log it is found under any name
		m.process.Say("the trace is in %s; move it beside the log to have it replayed", from)
	}
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func move(path, folder string) error {
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	err := os.Rename(path, filepath.Join(folder, filepath.Base(path)))
	// Only an empty folder can be removed: the old one after the last rank's move, or the new one if none could move.
	_, _ = os.Remove(filepath.Dir(path)), os.Remove(folder)
	return err
}
