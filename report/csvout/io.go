package csvout

import "goipm/report/profile"

// io writes the files. Their calls are among MPI's.
func (t *table) io() {
	io := &t.s.IO
	for _, path := range io.Busiest() {
		item := t.item("files", "", path)
		item.count("ranks", int64(io.ByFile[path].Ranks))
		item.fileUse(io.ByFile[path].FileUse)
	}
	if io.Others.Calls() > 0 {
		t.item("files", "", "(other files)").fileUse(io.Others)
	}
}

func (i item) fileUse(use profile.FileUse) {
	i.count("reads", use.Reads)
	i.count("bytes_read", use.BytesRead)
	i.number("read_seconds", float64(use.ReadTime), true)
	i.count("writes", use.Writes)
	i.count("bytes_written", use.BytesWritten)
	i.number("write_seconds", float64(use.WriteTime), true)
	i.count("other_calls", use.OtherCalls)
	i.number("other_seconds", float64(use.OtherTime), true)
}

func (t *table) self() {
	self := &t.s.Self
	if !self.Measured() {
		return
	}
	item := t.item("self", "", "most on a rank")
	item.number("setup_seconds", self.Setup.Max, true)
	item.number("core_seconds", self.Core.Max, true)
	item.value("wrapper_seconds", profile.Estimated(self.Wrappers.Max))
	item.number("state_bytes", self.State.Max, true)
	item.value("runtime_bytes", profile.Value{Number: self.Runtime.Max, Known: self.Runtime.N > 0, Estimate: true})
	item.number("table_fill", self.Fill.Max, self.Fill.N > 0)
	t.item("self", "", "all ranks").count("dropped", self.Dropped)
}
