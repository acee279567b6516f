package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var countArrays = regexp.MustCompile(`\br?counts\b`)

// busy reports whether programs call f often enough for a few nanoseconds to
// count. Inlining every wrapper would triple the time of a build.
func (f function) busy() bool {
	return !f.large && slices.Contains(strings.Fields(`Send Isend Ssend Issend Recv Irecv Sendrecv Probe Iprobe Improbe
		Wait Waitall Waitany Waitsome Test Testall Testany Testsome Start Startall
		Barrier Bcast Reduce Allreduce Iallreduce Allgather Alltoall Alltoallv Put Get Accumulate Win_flush`), f.name)
}

// polls reports whether a call of f that finds nothing may go untimed.
func (f function) polls() bool { return f.busy() && f.mode == "Polling" }

// local reports whether f only makes or frees a datatype, group or info, as MPI also does for its own ends.
func (f function) local() bool {
	prefix, _, _ := strings.Cut(f.name, "_")
	return prefix == "Type" || prefix == "Group" || prefix == "Info" || strings.HasSuffix(f.name, "_group") && f.kind == "Other"
}

// wrappers returns the C file of the busy wrappers, or that of all others. Its table has only those.
func wrappers(functions []function, busy bool) string {
	var b strings.Builder
	b.WriteString(cNotice)
	table := "busy_wrappers"
	if !busy {
		table = "other_wrappers"
		b.WriteString("#define GOIPM_RARELY_CALLED\n")
	}
	b.WriteString("#include \"wrappers.h\"\n")
	functions = slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return f.busy() != busy })
	for _, f := range functions {
		if !f.byHand {
			b.WriteString(wrapper(f))
		}
	}
	fmt.Fprintf(&b, "\nvoid *const %s[GOIPM_CALLS] = {\n", table)
	for _, f := range functions {
		fmt.Fprintf(&b, "    [GOIPM_MPI_%s] = (void *)wrap_%[1]s,\n", f.name)
	}
	b.WriteString("};\n")
	return b.String()
}

func wrapper(f function) string {
	var declarations, arguments []string
	for place, name := range f.parameters {
		kind := cType(name, f.large)
		if name == "_" {
			kind, name = opaque, fmt.Sprint("a", place)
		}
		declarations = append(declarations, strings.ReplaceAll(kind+" "+name, "* ", "*"))
		arguments = append(arguments, name)
	}
	if len(declarations) == 0 {
		declarations = []string{"void"}
	}
	invoke := func(target string) string {
		return fmt.Sprintf("((__typeof__(&wrap_%s))%s)(%s)", f.name, target, strings.Join(arguments, ", "))
	}
	real := invoke("call.real")

	lines := []string{"struct call call;"}
	if f.local() {
		lines = append(lines, fmt.Sprintf("if (made_by_mpi(GOIPM_MPI_%s, %t)) return %s;", f.name, f.large, invoke("library->real[GOIPM_MPI_"+f.name+"]")))
	}
	begin := func(function, more string) []string {
		return []string{fmt.Sprintf("if (!%s(&call, GOIPM_MPI_%s, %t%s)) return %s;", function, f.name, f.large, more, real)}
	}
	start := append(preparation(f), "int result = "+real+";")
	end := append([]string{"call_stop(&call);"}, outcome(f)...)
	if f.polls() {
		end = append(end, "poll_was_timed(call.thread, call.event);")
	}
	end = append(end, "call_end(&call);", "return result;")
	if f.polls() {
		lines = append(lines, "if (poll_may_go_untimed()) {")
		for _, line := range slices.Concat(begin("call_begin_as", ", true"), start, []string{untimedReturn(f)}, end) {
			lines = append(lines, "  "+line)
		}
		lines = append(lines, "}")
	}
	lines = slices.Concat(lines, begin("call_begin", ""), start, end)
	return fmt.Sprintf("\nstatic int wrap_%s(%s) {\n  %s\n}\n", f.name, strings.Join(declarations, ", "), strings.Join(lines, "\n  "))
}

// preparation returns the lines between the first reading of the clock and the call.
func preparation(f function) (lines []string) {
	if f.has("status") {
		lines = append(lines, "MPI_Status own_status;", "if (status == MPI_STATUS_IGNORE) status = &own_status;")
	}
	lines = append(lines, statements(f.before)...)
	if f.has("statuses") {
		lines = append(lines, "statuses = with_statuses(&call, statuses);")
	}
	return lines
}

func untimedReturn(f function) string {
	found := "flag"
	if !f.has(found) {
		found = "done"
	}
	return fmt.Sprintf("if (result == MPI_SUCCESS && !goipm_local.raised && !*%s && poll_went_untimed(&call)) return result;", found)
}

// outcome returns the lines that read what the call did.
func outcome(f function) []string {
	after := append(secondLook(f), statements(f.after)...)
	if (f.mode == "Nonblocking" || f.mode == "Persistent") && !strings.Contains(f.after, "request") {
		after = append(after, fmt.Sprintf("posted(&call, *request, %t);", f.mode == "Persistent"))
	}
	if len(after) == 0 {
		return nil
	}
	lines := []string{"int error = error_of(&call, result);", "if (goipm_likely(error == MPI_SUCCESS)) {"}
	for _, line := range after {
		lines = append(lines, "  "+line)
	}
	if f.kind == "Complete" {
		requests, statuses, indices := "request", "NULL", "NULL, NULL"
		if f.has("requests") {
			requests = "requests"
		}
		if f.has("statuses") {
			statuses = "statuses"
		}
		if f.has("indices") {
			indices = "done, indices"
		}
		lines = append(lines, "} else {", fmt.Sprintf("  completion_failed(&call, error, %s, %s, %s);", requests, indices, statuses))
	}
	if f.kind == "Exchange" && f.has("status") { // its send has gone out
		lines = append(lines, "} else if (note_truncation(error)) {", "  "+statements(strings.Replace(f.after, "status", "NULL", 1))[0])
	}
	return append(lines, "}")
}

// secondLook repeats the step before the call for a communicator whose making we did not
// see, as after MPI_Comm_idup, now that MPI has accepted it.
func secondLook(f function) []string {
	if f.before == "" || !f.has("comm") {
		return nil
	}
	return []string{"if (goipm_unlikely(!call.peers) && learn_comm(comm)) " + statements(f.before)[0]}
}

// statements turns the table's name(arguments); name(arguments) into C.
func statements(steps string) (lines []string) {
	for step := range strings.SplitSeq(countArrays.ReplaceAllString(steps, "COUNTS($0)"), ";") {
		if step = strings.TrimSpace(step); step != "" {
			lines = append(lines, strings.Replace(strings.Replace(step, "(", "(&call, ", 1), ", )", ")", 1)+";")
		}
	}
	return lines
}
