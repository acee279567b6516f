package journal

import (
	"bytes"
	"slices"
	"testing"

	"goipm/record/event"
)

func TestGPUEventsAreReadAsTheyWereWritten(t *testing.T) {
	want := []GPUEvent{
		{Start: 900, End: 950, Name: "relax", Device: 3, Stream: 1 << 31},
		{Start: 100, End: 990, Name: "clFinish", Kind: GPUWait, Slot: 2},
		{Start: 950, End: 950, Kind: GPUToHost, Bytes: 1 << 40},
		{Start: 960, End: 970, Name: "relax"},
		{Start: 980, End: 985, Name: "relax"},
	}
	data := AppendGPUEvents(AppendGPUEvents(AppendStart(nil, &About{Size: 1}), want[:4]), want[4:])
	index, err := Scan(bytes.NewReader(data), func(*event.Event) { t.Error("got an event of MPI") })
	if err != nil || !index.HasGPU || index.Damage != nil {
		t.Fatalf("got %+v and %v", index, err)
	}
	var got []GPUEvent
	for e, err := range index.GPUEvents(bytes.NewReader(data)) {
		if got = append(got, e); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAGPUEventThatIsCutShortIsAnError(t *testing.T) {
	payload := AppendGPUEvents(nil, []GPUEvent{{Start: 1 << 40, End: 1 << 41, Name: "relax"}})[chunkHead:]
	for size := 1; size < len(payload); size++ {
		var failure error
		if eachGPUEvent(payload[:size], func(_ GPUEvent, err error) bool { failure = err; return true }); failure == nil {
			t.Errorf("%d of %d bytes gave no error", size, len(payload))
		}
	}
}
