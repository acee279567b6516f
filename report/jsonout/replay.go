package jsonout

func (d *document) replay() {
	if d.r.Replay == nil {
		d.set("replay", nil)
		return
	}
	d.set("replay", map[string]any{"ideal_seconds": number(d.r.Replay.Ideal), "estimated_ideal_seconds": number(d.r.Split.Ideal)})
}
