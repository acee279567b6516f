package harness

import (
	"encoding/json"
	"math"
	"testing"
)

// Report is the fixed part of goipm parse --format json. Decode reads any other part.
type Report struct {
	Scope
	Ranks     int
	Wallclock float64
	Complete  bool
	LogWriter string `json:"log_writer"`
	Warnings  []string
	POP       struct {
		Additive, Multiplicative map[string]*float64
		SplitMethod              string `json:"split_method"`
	}
	Traffic []Link
	Regions []Scope
	Pending []struct {
		Rank int
		Call string
		Peer *int
	}
	Findings []Finding

	text []byte
}

// Scope is the whole run, or one region.
type Scope struct {
	Name     string
	Calls    []Call
	Counters map[string]*float64
}

// Call is one function's totals. What was not measured reads 0.
type Call struct {
	Name                         string
	Count, Bytes, Sent, Received int64
	Seconds                      float64
}

// Link is what one rank sent to another.
type Link struct {
	From, To        int
	Messages, Bytes int64
}

// Finding is one cause of lost time.
type Finding struct {
	Kind, Site, Advice string
	Severity           float64
	Ranks              []int
}

// Parse runs goipm parse on the logs of one run.
func Parse(t testing.TB, logs ...string) *Report {
	t.Helper()
	report := &Report{text: []byte(Goipm(t, append([]string{"parse", "--format", "json"}, logs...)...).Succeeded().Stdout)}
	report.Decode(t, report)
	return report
}

// Decode reads the JSON into a structure of the test's own.
func (r *Report) Decode(t testing.TB, into any) {
	t.Helper()
	if err := json.Unmarshal(r.text, into); err != nil {
		t.Fatalf("%v in\n%s", err, r.text)
	}
}

// Region returns the region with the given name.
func (r *Report) Region(t testing.TB, name string) Scope {
	t.Helper()
	for _, region := range r.Regions {
		if region.Name == name {
			return region
		}
	}
	t.Fatalf("there is no region %q", name)
	return Scope{}
}

// Call returns one function's totals, which are 0 if it was never called.
func (s Scope) Call(name string) Call {
	for _, call := range s.Calls {
		if call.Name == name {
			return call
		}
	}
	return Call{Name: name}
}

// WantCounts checks how often functions were called.
func (s Scope) WantCounts(t testing.TB, counts map[string]int64) {
	t.Helper()
	for name, want := range counts {
		if got := s.Call(name).Count; got != want {
			t.Errorf("calls of %s: got %d, want %d", name, got, want)
		}
	}
}

// WantNear checks figures such as a scheme's efficiencies.
func WantNear(t testing.TB, got map[string]*float64, tolerance float64, want map[string]float64) {
	t.Helper()
	for key, value := range want {
		if got[key] == nil {
			t.Errorf("%s: not measured, want %g", key, value)
		} else if math.Abs(*got[key]-value) > tolerance {
			t.Errorf("%s: got %g, want %g within %g", key, *got[key], value, tolerance)
		}
	}
}
