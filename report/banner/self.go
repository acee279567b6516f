package banner

func (p *page) selfSection() {
	if dropped := p.s.Self.Dropped; dropped > 0 {
		p.heading("The profiler dropped %d events.", dropped)
	}
}
