package doctor

import (
	"strings"
	"testing"
	"time"
)

func TestACheckThatHangsIsGivenUp(t *testing.T) {
	var e examination
	e.adapter("CUDA", 50*time.Millisecond, nil, "sleep", "600")
	if len(e.results) != 1 || e.results[0].Grade != Note || !strings.Contains(e.results[0].Text, "did not answer") {
		t.Errorf("got %+v, want a note that it did not answer", e.results)
	}
}
