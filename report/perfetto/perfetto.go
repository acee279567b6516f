// Package perfetto writes a trace in the Trace Event format, the JSON that
// Perfetto and chrome://tracing open. It writes as the replay goes, and holds no calls.
package perfetto

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"

	"goipm/record/event"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	"goipm/report/replay/trace"
)

// pollPause is the longest time between empty polls that are drawn as one slice.
const pollPause = 50e-6

// Write writes the timeline of the run's trace.
func Write(w io.Writer, r *analysis.Report) error { return write(w, r, &Devices{}) }

func write(w io.Writer, r *analysis.Report, devices *Devices) error {
	t, err := trace.Open(r.Journal, r.Summary)
	if err != nil {
		return err
	}
	defer t.Close()
	p := &writer{out: bufio.NewWriterSize(w, 64<<10), trace: t, summary: r.Summary, devices: devices, polls: map[replay.Thread]*polls{}, separator: "\n"}
	_, _ = p.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	for _, rank := range t.Present() {
		if err := p.rank(rank); err != nil {
			return err
		}
	}
	if _, err := replay.Observe(t, p); err != nil {
		return err
	}
	for _, rank := range t.Present() {
		for index := range rank.Threads {
			p.endPolls(replay.Thread{Rank: rank.Rank, Index: index})
		}
	}
	_, _ = p.out.WriteString("\n]}\n")
	return p.out.Flush() // which reports the first error of any write
}

type writer struct {
	out       *bufio.Writer
	trace     *trace.Trace
	summary   *profile.Summary
	devices   *Devices
	sites     []string // as trace.Sites, in JSON
	polls     map[replay.Thread]*polls
	messages  int64
	line      []byte
	separator string
}

// polls is a run of tests or probes that found nothing.
type polls struct {
	site       int
	start, end float64
	count      int64
}

// track is a row of the timeline. Viewers take id 0 for the kernel's idle task, and want a thread's id to be unique in the trace.
type track struct{ process, thread int64 }

func (p *writer) trackOf(thread replay.Thread, regions bool) track {
	row := 2 * int64(thread.Index)
	if !regions {
		row++
	}
	process := int64(thread.Rank) + 1
	return track{process, process + row*int64(len(p.trace.Ranks))}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func nanos(seconds float64) int64 { return int64(math.Round(max(seconds, 0) * 1e9)) }

// begin starts an event. name is JSON.
func (p *writer) begin(phase string, on track, name string) {
	p.line = append(append(append(p.line[:0], p.separator...), `{"ph":"`...), phase...)
	p.line = append(append(p.line, `","name":`...), name...)
	p.number(`,"pid":`, on.process)
	p.number(`,"tid":`, on.thread)
	p.separator = ",\n"
}

func (p *writer) number(key string, value int64) {
	p.line = strconv.AppendInt(append(p.line, key...), value, 10)
}

// time writes nanoseconds as the format's microseconds.
func (p *writer) time(key string, nanos int64) {
	p.number(key, nanos/1000)
	p.line = append(p.line, '.', '0'+byte(nanos/100%10), '0'+byte(nanos/10%10), '0'+byte(nanos%10))
}

func (p *writer) end(rest string) { _, _ = p.out.Write(append(append(p.line, rest...), '}')) }

func (p *writer) slice(on track, category, name string, start, end int64) {
	p.begin("X", on, name)
	p.line = append(append(append(p.line, `,"cat":"`...), category...), '"')
	p.time(`,"ts":`, start)
	p.time(`,"dur":`, end-start)
}

func (p *writer) label(kind string, on track, name string, order int) {
	p.begin("M", on, `"`+kind+`_name"`)
	p.end(`,"args":{"name":` + quote(name) + `}`)
	p.begin("M", on, `"`+kind+`_sort_index"`)
	p.number(`,"args":{"sort_index":`, int64(order))
	p.end("}")
}

func (p *writer) rank(r *trace.Rank) error {
	p.label("process", p.trackOf(replay.Thread{Rank: r.Rank}, true), fmt.Sprintf("rank %d on %s", r.Rank, r.Host), r.Rank)
	for index := range r.Threads {
		thread, name := replay.Thread{Rank: r.Rank, Index: index}, "main thread"
		if index > 0 {
			name = "thread " + strconv.Itoa(index)
		}
		p.label("thread", p.trackOf(thread, false), name, 2*index+1)
		if err := p.regions(r, thread, name); err != nil {
			return err
		}
	}
	return p.gpus(r)
}

// regions draws the regions that a thread was in. The main thread's lie within the window.
func (p *writer) regions(r *trace.Rank, thread replay.Thread, name string) error {
	type visit struct {
		region int
		since  float64
	}
	on, end := p.trackOf(thread, true), max(min(r.End, p.trace.End), r.Start)
	labelled := false
	draw := func(title string, from, to float64) {
		if !labelled {
			p.label("thread", on, "regions of "+name, 2*thread.Index)
			labelled = true
		}
		p.slice(on, "region", quote(title), nanos(from), nanos(to))
		p.end("")
	}
	if thread.Index == 0 {
		draw("profiled time", r.Start, end)
	}
	var open []visit
	stream := p.trace.Stream(r, r.Threads[thread.Index])
	stream.OnRegion = func(at float64, region int) {
		path, kept := r.RegionPath(region), 0
		for kept < min(len(open), len(path)) && open[kept].region == path[kept] {
			kept++
		}
		for _, left := range open[kept:] {
			if left.since < end {
				draw(r.RegionName(left.region), left.since, min(at, end))
			}
		}
		open = open[:kept]
		for _, entered := range path[kept:] {
			open = append(open, visit{entered, at})
		}
	}
	var call trace.Call
	for more := true; more; {
		more = stream.Next(&call)
	}
	stream.OnRegion(end, 0)
	return stream.Err()
}

// call starts a call's slice, and leaves its arguments open.
func (p *writer) call(thread replay.Thread, site int, start, end float64) {
	for _, key := range p.trace.Sites[len(p.sites):] {
		p.sites = append(p.sites, quote(p.summary.Describe(key.Site)))
	}
	p.slice(p.trackOf(thread, false), "mpi", `"`+p.trace.Sites[site].Call+`"`, nanos(start), nanos(end))
	p.line = append(append(p.line, `,"args":{"site":`...), p.sites[site]...)
}

func (p *writer) endPolls(thread replay.Thread) {
	if run := p.polls[thread]; run != nil {
		delete(p.polls, thread)
		p.call(thread, run.site, run.start, run.end)
		p.number(`,"empty polls":`, run.count)
		p.end("}")
	}
}

// Call implements replay.Observer.
func (p *writer) Call(thread replay.Thread, c *trace.Call, waits []replay.Wait) {
	if run := p.polls[thread]; run != nil && c.FoundNothing() && c.Start-run.end <= pollPause {
		run.end, run.count = c.End, run.count+1
		return
	}
	p.endPolls(thread)
	if c.FoundNothing() {
		p.polls[thread] = &polls{c.Site, c.Start, c.End, 1}
		return
	}
	p.call(thread, c.Site, c.Start, c.End)
	own := &c.Events[0]
	if own.Peer >= 0 && own.Flow == event.Contributes {
		p.number(`,"root":`, int64(own.Peer))
	} else if own.Peer >= 0 {
		p.number(`,"peer":`, int64(own.Peer))
	}
	if own.Flow == event.Sends || own.Flow == event.Receives {
		p.number(`,"tag":`, int64(own.Tag))
	}
	if profile.Flow(own.Flow).Moves() {
		p.number(`,"bytes":`, int64(own.Bytes))
	}
	p.end("}")
	// An arrow belongs to the innermost slice at its time, so the call's first and last nanoseconds are left bare.
	at := nanos(c.Start) + 2
	for _, wait := range waits {
		if until := min(nanos(wait.Until), nanos(c.End)-2); until > at {
			p.slice(p.trackOf(thread, false), "wait", `"`+wait.Cause.String()+`"`, at, until)
			p.number(`,"args":{"waiting for rank":`, int64(wait.Rank))
			p.end("}")
			at = until
		}
	}
}

// Message implements replay.Observer.
func (p *writer) Message(m replay.Message) {
	p.messages++
	p.arrow("s", m.From, nanos(m.Sent)+1, m.Bytes)
	p.arrow("f", m.To, max(nanos(m.Received)-1, 0), m.Bytes)
}

func (p *writer) arrow(phase string, thread replay.Thread, at int64, bytes uint64) {
	p.begin(phase, p.trackOf(thread, false), `"message"`)
	p.number(`,"cat":"message","bp":"e","id":`, p.messages)
	p.time(`,"ts":`, at)
	p.number(`,"args":{"bytes":`, int64(bytes))
	p.end("}")
}
