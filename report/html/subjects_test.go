package html

import (
	"slices"
	"strings"
	"testing"

	"goipm/internal/view"
	"goipm/internal/view/viewtest"
)

func TestANewSubjectIsOnThePageWithNoCodeHere(t *testing.T) {
	var out strings.Builder
	r, v := viewtest.WithDevices()
	if err := (report{r, r.Summary, v}).write(&out); err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(out.String(), `<section id="devices">`)
	section, _, _ = strings.Cut(section, "</section>")
	for _, want := range []string{"Use of each device", "gpu0", "1.50 s", "it was off"} {
		if !strings.Contains(section, want) {
			t.Errorf("the section lacks %q:\n%s", want, section)
		}
	}
}

// A layout whose title is misspelt would leave its subject a second section.
func TestEveryLayoutIsThatOfASubject(t *testing.T) {
	_, v := viewtest.WithDevices()
	for _, l := range layouts() {
		if l.title != warningsTitle && l.title != overTimeTitle && !slices.ContainsFunc(v.Subjects, func(s view.Subject) bool { return s.Title == l.title }) {
			t.Errorf("the view has no subject %q", l.title)
		}
	}
}
