package journal_test

import (
	"bytes"
	"testing"

	"goipm/record/event"
	"goipm/record/journal"
)

func TestAKilledRanksMainThreadIsTheOneThatWentOn(t *testing.T) {
	for _, c := range []struct {
		starterEnd, closed uint64
		want               int
	}{{110, 0, 1}, {900, 0, 0}, {110, 1000, 0}} {
		data := journal.AppendStart(nil, &journal.About{Size: 2, Opened: 100, Closed: c.closed})
		for slot, end := range []uint64{c.starterEnd, 1000} {
			data = journal.NewEncoder(slot, map[uint64]struct{}{}).Append(data, []event.Event{{Start: end - 1, End: end}})
		}
		index, err := journal.Scan(bytes.NewReader(data), func(*event.Event) {})
		if err != nil || index.Main != c.want {
			t.Errorf("%+v: got %+v, %v", c, index, err)
		}
	}
}
