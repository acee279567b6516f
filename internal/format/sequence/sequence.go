// Package sequence prints one rank's MPI calls in order, one a line, from its flow record or from
// its trace. It holds no call longer than it takes to print it.
package sequence

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"goipm/internal/callseq"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay/trace"
)

// Writer keeps the record of one rank while a log is read. Its zero value is that of rank 0.
type Writer struct {
	Rank int

	flow    *profile.EventFlow
	sites   []profile.SiteKey // by node
	damaged bool
}

// Add takes the record of r, if that is the rank that was asked for.
func (s *Writer) Add(r *profile.Rank) {
	if r.Rank != s.Rank || r.Flow == nil {
		return
	}
	if s.damaged = !r.Flow.Sound(r); s.damaged {
		return
	}
	s.flow, s.sites = r.Flow, nil
	for _, site := range r.Flow.Nodes.Site {
		s.sites = append(s.sites, r.Key(site))
	}
}

// Write prints the calls from the trace if that is whole, else from the record, and else from what there is of the trace.
func (s *Writer) Write(w io.Writer, r *analysis.Report) error {
	summary := r.Summary
	if summary.Row(s.Rank) == nil {
		present := summary.Ranks(func(*profile.Row) bool { return true })
		return fmt.Errorf("the log has no rank %d; choose from %s with --rank", s.Rank, present.Phrase())
	}
	unusable := s.unusable(summary)
	t, err := trace.Open(r.Journal, summary)
	if err == nil {
		defer t.Close()
		if rank := t.Ranks[s.Rank]; rank != nil && (t.Flaw == "" || unusable != nil) {
			return fromTrace(newPrinter(w), t, rank, summary)
		}
		err = errors.New(t.Flaw)
	}
	switch {
	case unusable == nil:
		return s.fromRecord(newPrinter(w), summary)
	case errors.Is(err, trace.ErrNone) || err.Error() == unusable.Error():
		return unusable
	}
	return fmt.Errorf("%w; and the trace cannot stand in: %w", unusable, err)
}

func (s *Writer) damage() error {
	return fmt.Errorf("the flow record of rank %d is damaged; use another copy of the log, or run the job again", s.Rank)
}

// unusable says why the record cannot give the sequence.
func (s *Writer) unusable(summary *profile.Summary) error {
	switch {
	case summary.FailureOn(s.Rank, profile.ModuleFlow, profile.ModuleMPI) != "":
		return errors.New(summary.Failure(profile.ModuleMPI, profile.ModuleFlow))
	case summary.Part != nil:
		return errors.New("a flow record has no times, so the calls of a part of the run need a trace (IPM_TRACE=1)")
	case s.damaged:
		return s.damage()
	case s.flow == nil:
		return fmt.Errorf("the log has no flow record of rank %d, and there is no trace of it; run the job with IPM_FLOW=1 or IPM_TRACE=1", s.Rank)
	case s.flow.Refused != "":
		return fmt.Errorf("the sequence of rank %d was not kept: %s. --format dot still draws its graph", s.Rank, s.flow.Refused)
	}
	return nil
}

func (s *Writer) fromRecord(p *printer, summary *profile.Summary) error {
	sites := make([]string, len(s.sites))
	for _, thread := range s.flow.Threads {
		code, err := callseq.Unpack(thread.Code)
		if err != nil {
			return s.damage()
		}
		decoder, calls, strays := callseq.NewDecoder(code), int64(0), 0
		for p.err == nil {
			symbol, err := decoder.Next()
			if errors.Is(err, io.EOF) && calls == thread.Calls {
				break
			}
			e, subject := symbol.Event(), int(symbol.Subject())
			switch isCall := e.Role == event.Call; {
			case err != nil, strays > event.Batch, isCall && (subject >= len(thread.Nodes) || calls == thread.Calls):
				return s.damage()
			case isCall:
				node := thread.Nodes[subject]
				if sites[node] == "" {
					sites[node] = describe(summary, s.sites[node])
				}
				p.call(s.flow.Functions[s.flow.Nodes.Function[node]], &e, thread.Thread, sites[node])
				calls++
			case calls > 0:
				p.part(mpicall.ID(subject), &e)
			default: // a part of no call prints nothing, so no failure of the output would end a run of them
				strays++
			}
		}
	}
	return p.finish()
}

func fromTrace(p *printer, t *trace.Trace, rank *trace.Rank, summary *profile.Summary) error {
	main := rank.Threads[0]
	number := func(slot int) int { // the main thread and that of slot 0 change places, as in the profile
		switch slot {
		case main:
			return 0
		case 0:
			return main
		}
		return slot
	}
	sites := map[int]string{}
	for _, slot := range slices.SortedFunc(slices.Values(rank.Threads), func(a, b int) int { return cmp.Compare(number(a), number(b)) }) {
		stream := t.Stream(rank, slot)
		var c trace.Call
		for p.err == nil && stream.Next(&c) {
			if sites[c.Site] == "" {
				sites[c.Site] = describe(summary, t.Sites[c.Site].Site)
			}
			p.call(c.Info().Name, &c.Events[0], number(slot), sites[c.Site])
			for i := 1; i < len(c.Events); i++ {
				if e := &c.Events[i]; callseq.Wanted(e) {
					p.part(mpicall.ID(e.Call), e)
				}
			}
		}
		if err := stream.Err(); err != nil {
			return err
		}
	}
	return p.finish()
}
