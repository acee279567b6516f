package main

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"goipm/internal/callseq"
	"goipm/record/event"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

// flowLog returns the log of a job in which each rank sends its own number of bytes three times. change may alter a record.
func flowLog(size int, change func(*profile.Rank)) []byte {
	job := profiletest.Job(size)
	log := xmllog.AppendHeader(nil, &job)
	for rank := range size {
		r := profiletest.Rank(rank, size, 1)
		var b profile.FlowBuilder
		node := b.Add(profile.FlowNode{Function: "MPI_Send", Site: profiletest.Site(r, "halo", 7+rank%2)}, 30, 3*int64(rank))
		b.Step(profile.FlowOutside, node, 1, 0)
		b.Step(node, node, 2, 0)
		b.Step(node, profile.FlowOutside, 1, 0)
		send := callseq.Of(&event.Event{Flow: event.Sends, Bytes: uint64(rank)}, 0).Append(nil)
		code, _ := callseq.Pack([][]byte{send, send, send}, 1000)
		b.Threads = []profile.FlowThread{{Calls: 3, Nodes: []int{node}, Code: code}}
		r.Flow = b.Finish()
		change(r)
		log = xmllog.AppendRank(log, r, false)
	}
	return append(log, "</ipm_job_profile>"...)
}

func parseFlow(log []byte, arguments ...string) (stdout, stderr string) {
	var out, errs strings.Builder
	execute(append([]string{"parse", "-"}, arguments...), bytes.NewReader(log), &out, &errs)
	return out.String(), errs.String()
}

func TestTheRecordsOfManyRanksGiveOneGraphAndEachRanksCalls(t *testing.T) {
	log := flowLog(100, func(r *profile.Rank) {
		if r.Rank == 99 {
			r.Flow = nil
		}
	})
	if got, _ := parseFlow(log, "--format", "sequence", "--rank", "42"); strings.Count(got, "MPI_Send send bytes=42 peer=0 @ halo ") != 3 || strings.Count(got, "\n") != 3 {
		t.Errorf("the sequence is\n%s", got)
	}
	graph, _ := parseFlow(log, "--format", "dot")
	for _, want := range []string{"sums over 99 ranks", "no usable flow record of 1 rank", "150 calls", "147 calls", "at least 50 ranks", "loop: 3 iterations on average"} {
		if !strings.Contains(graph, want) {
			t.Errorf("the graph lacks %q:\n%s", want, graph)
		}
	}
}

func TestASequenceThatCannotBePrintedNamesCauseAndRemedy(t *testing.T) {
	keep := func(*profile.Rank) {}
	for _, c := range []struct {
		arguments, want string
		change          func(*profile.Rank)
	}{
		{"-f sequence --rank 2", "the log has no rank 2; choose from ranks 0", keep},
		{"-f sequence --rank -1", "ranks are numbered from 0", keep},
		{"-f json --rank 1", "leave out --rank", keep},
		{"-f sequence", "IPM_FLOW=1 or IPM_TRACE=1", func(r *profile.Rank) { r.Flow = nil }},
		{"-f dot", "IPM_FLOW=1", func(r *profile.Rank) { r.Flow = nil }},
		{"-f sequence", "was not kept: too long", func(r *profile.Rank) { r.Flow.Refuse("too long") }},
		{"-f sequence", "the flow module failed", func(r *profile.Rank) { r.Failed = []string{profile.ModuleFlow} }},
		{"-f sequence", "damaged", func(r *profile.Rank) { r.Flow.Threads[0].Calls = 2 }},
		{"-f sequence", "damaged", func(r *profile.Rank) { r.Flow.Threads[0].Calls = 4 }},
		{"-f sequence", "damaged", func(r *profile.Rank) { r.Flow.Threads[0].Nodes = nil }},
		{"-f sequence", "damaged", func(r *profile.Rank) { r.Flow.Threads[0].Code[0] = "AAAA" }},
		{"-f sequence", "damaged", func(r *profile.Rank) { r.Flow.Threads = nil }},
		{"-f sequence", "damaged", func(r *profile.Rank) { // parts without end, of no call
			endless := callseq.Tail{{Length: math.MaxInt64}}
			r.Flow.Threads[0].Code, _ = callseq.Pack([][]byte{endless.Append(callseq.Of(&event.Event{Role: event.Part}, 0).Append(nil))}, 1000)
		}},
		{"-f dot", "damaged", func(r *profile.Rank) { r.Flow.Steps.To[0] = 1 }},
	} {
		if out, message := parseFlow(flowLog(2, c.change), strings.Fields(c.arguments)...); out != "" || !strings.Contains(message, c.want) {
			t.Errorf("%s gives %q and %q, want %q", c.arguments, out, message, c.want)
		}
	}
}

// fillingDisk takes so many bytes.
type fillingDisk int

func (room *fillingDisk) Write(data []byte) (int, error) {
	if *room -= fillingDisk(len(data)); *room < 0 {
		return 0, errors.New("the disk is full")
	}
	return len(data), nil
}

func TestAnEndlessSequenceIsStreamedUntilItsOutputFails(t *testing.T) {
	log := flowLog(1, func(r *profile.Rank) {
		endless := callseq.Tail{{Length: math.MaxInt64}}
		r.Flow.Threads[0].Calls = math.MaxInt64
		r.Flow.Threads[0].Code, _ = callseq.Pack([][]byte{endless.Append(nil)}, 1000)
	})
	room, message := fillingDisk(4<<20), &strings.Builder{}
	if status := execute([]string{"parse", "-f", "sequence", "-"}, bytes.NewReader(log), &room, message); status != 1 || !strings.Contains(message.String(), "the disk is full") {
		t.Errorf("exit status %d: %s", status, message)
	}
}
