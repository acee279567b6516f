package jsonout

func (d *document) self() { d.set("self", map[string]any{"dropped": d.s.Self.Dropped}) }
