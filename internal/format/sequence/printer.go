package sequence

import (
	"io"
	"strconv"
	"strings"

	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/table"
)

// flows names what an event's bytes and peer mean.
var flows = [...]string{
	event.Sends: "send", event.Receives: "receive", event.Puts: "put", event.Gets: "get", event.Contributes: "contribute",
	event.WritesFile: "write", event.ReadsFile: "read", event.AwaitsSend: "await_send", event.AwaitsReceive: "await_receive",
	event.AwaitsCollective: "await_collective", event.FindsNothing: "nothing", event.Posts: "post",
}

var peers = map[int32]string{profile.AnyPeer: "any", profile.ManyPeers: "many", profile.OutsidePeer: "outside"}

// A printer writes lines such as
//
//	MPI_Wait await_receive bytes=8 peer=1; completes MPI_Irecv receive bytes=8 peer=1 @ halo app.c:12
type printer struct {
	out  io.Writer
	text []byte
	site string // ends the open line; "" if there is none
	err  error
}

const printerBuffer = 32 << 10

func newPrinter(out io.Writer) *printer { return &printer{out: out} }

// describe bounds a site's name, since one is kept for each node.
func describe(s *profile.Summary, site profile.SiteKey) string {
	const longest = 300
	return strings.Clone(safetext.Line(table.Shorten(s.Describe(site), longest)))
}

func (p *printer) call(function string, e *event.Event, thread int, site string) {
	p.endLine()
	if _, known := mpicall.Find(function); !known {
		function = safetext.Line(function)
	}
	p.text, p.site = append(p.text, function...), site
	if thread != 0 {
		p.text = strconv.AppendInt(append(p.text, " thread="...), int64(thread), 10)
	}
	p.details(e)
}

// part adds a further message to the line, or a request that was posted by the given function.
func (p *printer) part(function mpicall.ID, e *event.Event) {
	switch p.text = append(p.text, ';'); e.Role {
	case event.Settles:
		p.text = append(append(p.text, " completes "...), function.Info().Name...)
	case event.Cancels:
		p.text = append(append(p.text, " cancels "...), function.Info().Name...)
	}
	p.details(e)
}

func (p *printer) details(e *event.Event) {
	text := p.text
	if e.Flow != event.NoFlow && int(e.Flow) < len(flows) {
		text = append(append(text, ' '), flows[e.Flow]...)
	}
	if e.Bytes != 0 || e.Flow != event.NoFlow && e.Flow < event.FindsNothing {
		text = strconv.AppendUint(append(text, " bytes="...), e.Bytes, 10)
	}
	if e.Peer >= 0 {
		text = strconv.AppendInt(append(text, " peer="...), int64(e.Peer), 10)
	} else if name := peers[e.Peer]; name != "" {
		text = append(append(text, " peer="...), name...)
	}
	if p.text = text; len(text) >= printerBuffer {
		p.flush()
	}
}

func (p *printer) endLine() {
	if p.site != "" {
		p.text = append(append(append(p.text, " @ "...), p.site...), '\n')
	}
}

func (p *printer) flush() {
	if p.err == nil {
		_, p.err = p.out.Write(p.text)
	}
	p.text = p.text[:0]
}

func (p *printer) finish() error {
	p.endLine()
	p.flush()
	return p.err
}
