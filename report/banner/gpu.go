package banner

import (
	"strings"

	tab "goipm/internal/tabular"
	"goipm/internal/view"
)

func (p *page) gpuEfficiencies() {
	t := p.v.TellingGPUEfficiencies()
	for row := range t.Len {
		if row == 0 {
			p.heading("%-46s %15s", "POP metrics of the GPUs", "multiplicative")
		}
		metric, value, remark := t.At(row, "metric"), t.At(row, "multiplicative").Value(), ""
		if value.Estimate {
			remark = "  (estimated)"
		}
		p.line("%-46s %15s%s", strings.Repeat("  ", metric.Indent)+metric.Shown, value.Text("%.2f"), remark)
	}
	from := p.v.For(view.GPUTitle)
	if brief := from.GPUsInBrief(); brief != "" && from != p.v {
		p.heading("GPUs      : %s, in the whole run", brief)
	} else if brief != "" {
		p.heading("GPUs      : %s", brief)
	}
}

func (p *page) gpus() {
	for _, t := range []*tab.Table{p.v.Devices(), p.v.DeviceIdle(), p.v.IdleRoutines(), p.v.Kernels(), p.v.Copies(), p.v.GPUCalls(), p.v.GPUWaits()} {
		p.plain(t)
	}
}
