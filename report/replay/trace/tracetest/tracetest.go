// Package tracetest writes traces whose times are known by construction, for the tests of other packages.
package tracetest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// World is the number of MPI_COMM_WORLD.
const World = 1

const (
	cookie = 0xc00c1e // that of profiletest.Job
	opened = 1e12     // ticks, which are nanoseconds
)

// Job is a trace in the making. Times are seconds from the window's start.
type Job []*Thread

// Thread is a rank's main thread, or another.
type Thread struct {
	onGPU []journal.GPUEvent
	// About is the main thread's to change before Write.
	About journal.About

	events []event.Event
	others []*Thread
	line   int
	region uint16
}

// New returns a job whose ranks all run for wall seconds, on one host.
func New(ranks int, wall float64) Job {
	job := make(Job, ranks)
	for rank := range job {
		job[rank] = &Thread{About: journal.About{
			Cookie: cookie, Rank: rank, Size: ranks, Host: "node", Opened: opened, Closed: ticks(wall),
			Loaded: event.Instant{Ticks: 1, Nanos: 1}, Latest: event.Instant{Ticks: 2 * opened, Nanos: 2 * opened},
			Regions: []journal.Region{{Name: profile.NoRegion}},
		}}
	}
	return job
}

func ticks(seconds float64) uint64 { return uint64(opened + seconds*1e9 + 0.5) }

// Site returns the key of the calls made at a line.
func Site(line int, call string) profile.SiteCall {
	return profile.SiteCall{Site: profile.SiteKey{Source: profile.Source{Function: "solve", File: "app.c", Line: line}}, Call: call}
}

// Spawn returns a further thread of the rank.
func (t *Thread) Spawn() *Thread {
	t.others = append(t.others, &Thread{})
	return t.others[len(t.others)-1]
}

// At sets the line of the calls that follow.
func (t *Thread) At(line int) *Thread {
	t.line = line
	return t
}

// Enter moves the thread to a region, which is an index into About.Regions.
func (t *Thread) Enter(region int, at float64) {
	t.region = uint16(region)
	t.events = append(t.events, event.Event{Start: ticks(at), End: ticks(at), Role: journal.EntersRegion, Region: t.region})
}

// Call adds a call. The first event is its own; a further one that has no role is a part of it.
func (t *Thread) Call(name string, start, end float64, events ...event.Event) {
	id, known := mpicall.Find(name)
	if !known {
		panic("tracetest: there is no " + name)
	}
	if len(events) == 0 || events[0].Role != event.Call {
		events = append([]event.Event{{Peer: event.NoPeer}}, events...)
	}
	for i, e := range events {
		e.Start, e.End, e.Call, e.Site, e.Region = ticks(start), ticks(end), uint16(id), uint64(t.line+1), t.region
		if i > 0 && e.Role == event.Call {
			e.Role = event.Part
		}
		t.events = append(t.events, e)
	}
}

// OnGPU gives the rank of a main thread an event of its GPUs.
func (t *Thread) OnGPU(start, end float64, e journal.GPUEvent) {
	e.Start, e.End = ticks(start), ticks(end)
	t.onGPU = append(t.onGPU, e)
}

// Idle reports whether the thread has made no call.
func (t *Thread) Idle() bool { return len(t.events) == 0 }

// EndAt closes the rank's window.
func (t *Thread) EndAt(seconds float64) { t.About.Closed = ticks(seconds) }

func message(flow uint8, peer, tag int, bytes uint64, request uint32) event.Event {
	return event.Event{Flow: flow, Peer: int32(peer), Tag: int32(tag), Bytes: bytes, Comm: World, Request: request}
}

// Sends is a message; request is 0 for a blocking call.
func Sends(to, tag int, bytes uint64, request uint32) event.Event {
	return message(event.Sends, to, tag, bytes, request)
}

// Receives is a blocking receive.
func Receives(from, tag int, bytes uint64) event.Event {
	return message(event.Receives, from, tag, bytes, 0)
}

// Finds is a probe that found a message.
func Finds(from, tag int) event.Event { return message(event.AwaitsReceive, from, tag, 0, 0) }

// FindsNothing is an empty poll.
func FindsNothing() event.Event { return event.Event{Flow: event.FindsNothing, Peer: event.NoPeer} }

// Posts is a nonblocking receive.
func Posts(from, tag int, request uint32) event.Event {
	return message(event.Posts, from, tag, 0, request)
}

// Settles is the completion of a nonblocking receive.
func Settles(from, tag int, bytes uint64, request uint32) event.Event {
	e := message(event.Receives, from, tag, bytes, request)
	e.Role = event.Settles
	return e
}

// Completes is the completion of another request.
func Completes(request uint32) event.Event {
	return event.Event{Role: event.Completes, Request: request}
}

// Cancels is the completion of a cancelled request.
func Cancels(request uint32) event.Event { return event.Event{Role: event.Cancels, Request: request} }

// Joins is a collective; root may be event.NoPeer.
func Joins(comm uint32, root int, bytes uint64, request uint32) event.Event {
	return event.Event{Flow: event.Contributes, Peer: int32(root), Bytes: bytes, Comm: comm, Request: request}
}

// Write writes the journals, and returns their folder and the summary of a log that would go with them.
func (job Job) Write(t testing.TB) (string, *profile.Summary) {
	t.Helper()
	folder, summary := t.TempDir(), &profile.Summary{Job: profiletest.Job(len(job))}
	for rank, main := range job {
		about, sites := main.About, map[uint64]struct{}{}
		data := journal.AppendStart(nil, &journal.About{Cookie: about.Cookie, Rank: about.Rank, Size: about.Size, Loaded: about.Loaded})
		for slot, thread := range append([]*Thread{main}, main.others...) {
			encoder := journal.NewEncoder(slot, sites)
			for batch := range slices.Chunk(thread.events, event.Batch) {
				data = journal.AppendClock(encoder.Append(data, batch), about.Opened, about.Latest)
			}
		}
		if len(main.onGPU) > 0 {
			data = journal.AppendGPUEvents(data, main.onGPU)
		}
		for site := range sites {
			about.Sites = append(about.Sites, journal.Site{Runtime: site, Function: "solve", File: "app.c", Line: int(site) - 1})
		}
		if err := os.WriteFile(filepath.Join(folder, journal.FileName(rank)), journal.AppendAbout(data, &about), 0o600); err != nil {
			t.Fatal(err)
		}
		summary.Rows = append(summary.Rows, profile.Row{Rank: rank, Wall: profile.Seconds(about.Closed-about.Opened) / 1e9})
	}
	return folder, summary
}
