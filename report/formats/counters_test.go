package formats

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/report/load"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

// The sample is profiletest.Counted, as the first release wrote it.
func TestAReleasedLogKeepsItsCountsAndSamples(t *testing.T) {
	got, err := load.Summary([]string{"testdata/counted.xml"}, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := profiletest.Summarise(profiletest.Counted())
	if diff := cmp.Diff([]any{want.Counters, want.Samples}, []any{got.Counters, got.Samples}); diff != "" {
		t.Error(diff)
	}
}

func TestEveryFormatShowsMarginsEnergyAndHotFunctions(t *testing.T) {
	for name, wanted := range map[string][]string{
		"text": {"IPC 1.33", "Branch misses 2.0%", "energy [J] 1500.0", "40.0% 35.0% stream", "5.00 0.00 50.00 dense", "3 of 1003 samples"},
		"csv":  {"computation,,run,watts,150,", "region_computation,stream,stream,improvement_margin,0.35,", "functions,,dense,seconds,5,"},
		"html": {"Improvement margin", "35.0%", "Mean power", "Flame graph", "(callers unknown)", "3 of 1003 samples"},
	} {
		text := strings.Join(strings.Fields(render(t, name, name == "text", profiletest.Counted())), " ")
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}

func TestJSONMarksScaledCountsAndHasNullForAbsentOnes(t *testing.T) {
	r := profiletest.Counted()
	r.Counters.Counts[3].Scaled = true // cycles
	r.Counters.Absent = []profile.AbsentEvent{{Event: "ref-cycles", Reason: "no such event"}}
	var got struct {
		Computation struct{ Events map[string]any }
		Samples     struct{ Lost, Count int }
	}
	if err := json.Unmarshal([]byte(render(t, "json", false, r)), &got); err != nil {
		t.Fatal(err)
	}
	for event, want := range map[string]string{
		"cycles":     `{"marks":["scaled"],"total":{"estimated":true,"not_measured":null,"value":20000000000},"useful":{"estimated":true,"not_measured":null,"value":18000000000}}`,
		"ref-cycles": `{"marks":[],"total":{"estimated":false,"not_measured":"no such event","value":null},"useful":{"estimated":false,"not_measured":"no such event","value":null}}`,
	} {
		if text, _ := json.Marshal(got.Computation.Events[event]); string(text) != want {
			t.Errorf("%s: got %s", event, text)
		}
	}
	if got.Samples.Lost != 3 || got.Samples.Count != 1000 {
		t.Errorf("got %+v", got.Samples)
	}
}
