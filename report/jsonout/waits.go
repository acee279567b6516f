package jsonout

func (d *document) waits() {
	split := &d.r.Waits
	var list []map[string]any
	for _, key := range split.ByTime() {
		site := split.Sites[key]
		list = append(list, map[string]any{"site": d.site(key.Site), "call": key.Call, "wait": site.Wait, "transfer": site.Transfer, "estimated": !split.Replayed})
	}
	d.set("waits", list)
}
