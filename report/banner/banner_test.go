package banner

import (
	"strings"
	"testing"

	"goipm/internal/view/viewtest"
	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func TestTheTerseBannerAdmitsACostAboveTwoPercent(t *testing.T) {
	for share, want := range map[profile.Seconds]bool{0.019: false, 0.03: true} {
		r := profiletest.Stencil(0, 1)
		r.Self = &profile.Self{Setup: 0.001, Core: share / 3 * r.Wall, Wrappers: 2 * share / 3 * r.Wall}
		banner := Text(analysis.Analyse(profiletest.Summarise(r), nil), false)
		if strings.Contains(banner, "own cost") != want || strings.Contains(banner, "own cost was about 3% of the run") != want {
			t.Errorf("with a cost of %v:\n%s", share, banner)
		}
	}
}

func TestANewSubjectIsInTheFullBannerWithNoCodeHere(t *testing.T) {
	const want = `#
# Use of each device
# Device          Busy
# gpu0          1.50 s
# gpu1    not measured
`
	r, v := viewtest.WithDevices()
	if full := text(r, v, true); !strings.Contains(full, want) || strings.Contains(text(r, v, false), "gpu0") {
		t.Errorf("the terse banner has the table, or the full one lacks it:\n%s", full)
	}
}
