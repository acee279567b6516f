package jsonout

import (
	"encoding/json"
	"strings"
	"testing"

	"goipm/internal/view/viewtest"
)

func TestANewSubjectIsInTheJSONWithNoCodeHere(t *testing.T) {
	var out strings.Builder
	r, v := viewtest.WithDevices()
	if err := write(&out, r, v); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Devices []map[string]any
		Reasons map[string][]string `json:"not_measured"`
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal([]any{got.Devices, got.Reasons["devices.busy"]})
	if want := `[[{"busy":1.5,"name":"gpu0"},{"busy":null,"name":"gpu1"}],["it was off"]]`; string(text) != want {
		t.Errorf("got %s, want %s", text, want)
	}
}
