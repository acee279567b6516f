package safetext

import "testing"

func TestLineEscapesOnlyWhatSteersATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"jörg 計算 <a>":    "jörg 計算 <a>",
		"\x1b[2Ja\r\nb":  `\x1b[2Ja\x0d\x0ab`,
		"j\xf6rg":        `j\xf6rg`,
		"a\u202eb\u009b": `a\u202eb\u009b`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCellIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{"": "", "a=1": "a=1", "=1+1": "'=1+1", " @SUM(A1)": "' @SUM(A1)", "-x": "'-x", "\t=1": `\x09=1`} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}
