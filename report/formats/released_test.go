package formats

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

// released returns fullReport as release 0.1.0 wrote it. The files are never written again.
func released(t *testing.T, extension string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/0.1.0/report." + extension)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// missing returns the path of a value of want that got does not have.
func missing(want, got any, path string) string {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key := range want {
			if _, ok := got[key]; !ok {
				return path + "." + key
			} else if found := missing(want[key], got[key], path+"."+key); found != "" {
				return found
			}
		}
	case []any:
		got, ok := got.([]any)
		if !ok || len(got) != len(want) {
			return path
		}
		for i := range want {
			if found := missing(want[i], got[i], fmt.Sprint(path, "[", i, "]")); found != "" {
				return found
			}
		}
	case float64:
		if got, ok := got.(float64); !ok || math.Abs(got-want) > 1e-9 {
			return path
		}
	default:
		if want != got {
			return path
		}
	}
	return ""
}

func TestJSONKeepsEveryReleasedKeyAndValue(t *testing.T) {
	var want, got map[string]any
	for text, into := range map[string]*map[string]any{released(t, "json"): &want, written(t, "json", fullReport()): &got} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	if _, ok := got["verdict"].(string); ok { // its wording is not the format's
		delete(want, "verdict")
	}
	for key := range want {
		if path := missing(map[string]any{key: want[key]}, got, ""); path != "" {
			t.Errorf("%s is gone or has changed", path)
		}
	}
}

func TestCSVKeepsEveryReleasedRow(t *testing.T) {
	got := strings.Split(written(t, "csv", fullReport()), "\n")
	for want := range strings.Lines(released(t, "csv")) {
		want = strings.TrimSpace(want)
		if before, _, isVerdict := strings.Cut(want, ",verdict,"); isVerdict {
			want = before + ",verdict,"
		}
		// What was not measured may have gained its reason.
		if !slices.ContainsFunc(got, func(row string) bool { return strings.HasPrefix(row, want) }) {
			t.Errorf("this row is gone or has changed: %s", want)
		}
	}
}

func TestBannerKeepsEveryReleasedLineInItsOrder(t *testing.T) {
	text := released(t, "txt")
	verdict := text[strings.Index(text, "# The job"):strings.Index(text, "#\n# POP")]
	got := strings.Split(written(t, "text", fullReport()), "\n")
	for want := range strings.SplitSeq(strings.Replace(text, verdict, "", 1), "\n") {
		i := slices.Index(got, want)
		if i < 0 {
			t.Fatalf("this line is gone, has changed or has moved up: %s", want)
		}
		got = got[i+1:]
	}
}
