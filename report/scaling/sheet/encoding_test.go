package sheet

import (
	"strings"
	"testing"
)

func TestALetterThatEndsTheFileTellsItsEncoding(t *testing.T) {
	for _, name := range []string{"café", "café\n", "caf\xe9", "caf\xe9\r\n"} {
		s, err := Read(strings.NewReader("ranks,name\n2,"+name), func(row []Cell) bool { return row[0].Text == "ranks" })
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Rows[0][1].Text; got != "café" {
			t.Errorf("%q reads as %q", name, got)
		}
	}
}
