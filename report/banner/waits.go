package banner

import "goipm/report/profile"

func (p *page) waitsSection() {
	split := &p.r.Waits
	keys := split.ByTime()
	if len(keys) == 0 {
		return
	}
	method := "estimated"
	if split.Replayed {
		method = "replayed"
	}
	p.heading("Waiting and transfer by call site (%s)", method)
	p.line("%10s %10s", "[waiting]", "[transfer]")
	for _, key := range keys[:min(len(keys), fullSites)] {
		where := key.Call
		if key.Site != (profile.SiteKey{}) {
			where += " at " + p.s.Describe(key.Site)
		}
		p.line("%10.2f %10.2f  %s", split.Sites[key].Wait, split.Sites[key].Transfer, where)
	}
}
