package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestManualsExampleOfScalingIsWhatItPrints(t *testing.T) {
	example := regexp.MustCompile("(?s)```csv\n(.*?)```.*?goipm scaling times.csv\n(.*?)```").FindStringSubmatch(contentOf(t, "../../docs/comparing-runs.md"))
	if example == nil {
		t.Fatal("the manual has no example")
	}
	if got := commandLine(example[1], "scaling", "-"); !strings.HasPrefix(got.stdout, example[2]) {
		t.Errorf("got %+v, want it to start with %q", got, example[2])
	}
}
