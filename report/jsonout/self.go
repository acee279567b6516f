package jsonout

func (d *document) self() {
	self := &d.s.Self
	if !self.Measured() {
		d.set("self", nil)
		return
	}
	d.set("self", map[string]any{
		"setup_seconds": spreadOf(self.Setup), "core_seconds": spreadOf(self.Core),
		"estimated_wrapper_seconds": spreadOf(self.Wrappers), "estimated_share": spreadOf(self.Share),
		"state_bytes": spreadOf(self.State), "estimated_runtime_bytes": spreadOf(self.Runtime),
		"table_entries": spreadOf(self.Entries), "table_fill": spreadOf(self.Fill), "dropped": self.Dropped,
	})
}
