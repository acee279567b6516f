package banner

import (
	"strings"
	"testing"

	"goipm/internal/view/viewtest"
)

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
