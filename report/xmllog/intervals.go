package xmllog

import (
	"strconv"

	"goipm/report/profile"
)

const (
	intervalsElement = "intervals"
	recentElement    = "intervals_recent"
	columnElement    = "intervals_column"
)

func (w *writer) intervals(v *profile.Intervals) {
	if v == nil {
		return
	}
	w.open(intervalsElement).columns(v)
	if v.Recent != nil {
		w.open(recentElement).int("first", int64(v.Recent.First)).columns(v.Recent.Intervals())
		w.close(recentElement)
	}
	w.close(intervalsElement)
}

func (w *writer) columns(v *profile.Intervals) {
	w.text("width", strconv.FormatFloat(float64(v.Width), 'g', -1, 64)).int("count", int64(len(v.List))).children()
	for _, column := range v.Pack() {
		w.open(columnElement).text("name", column.Name).int("exponent", int64(column.Exponent)).optionalInt("base", column.Base)
		w.attribute("values").raw(column.Digits).raw(`"`).empty()
	}
}

// intervals reads the current element. What is damaged gets no list, for which Repair takes it out.
func (d *Reader) intervals(outermost bool) *profile.Intervals {
	unreadable := d.unreadable
	v := &profile.Intervals{Width: d.secondsOf("width")}
	count := d.intOf("count")
	sound := count > 0 && count <= profile.MaxIntervals
	if sound {
		d.take(count * sizeOf[profile.Interval]())
		v.List = make([]profile.Interval, count)
	}
	for depth := d.depth(); d.child(depth); {
		switch {
		case string(d.name) == columnElement && sound:
			sound = v.Unpack(profile.PackedColumn{
				Name: d.textOf("name"), Exponent: d.intOf("exponent"), Base: d.int64Of("base"), Digits: string(d.get("values")),
			}) == nil
		case string(d.name) == recentElement && outermost:
			first := d.intOf("first")
			v.Recent = d.intervals(false).AsRecent(first)
		}
	}
	if !sound || d.unreadable > unreadable {
		v.List = nil
	}
	return v
}
