package profile

import (
	"errors"
	"math"
)

// PackedColumn is one figure of all intervals, as a log has it. Each value is two
// digits of base 64, and counts units of 2 to the power of Exponent.
type PackedColumn struct {
	Name     string
	Exponent int
	// Base is only for the memory, where the value 1 stands for Base, and 0 for "not measured".
	Base   int64
	Digits string
}

const (
	digits       = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+/"
	largestValue = len(digits)*len(digits) - 1
	memoryColumn = "memory"
)

// digitValues has each digit's value plus one.
var digitValues = func() (values [256]uint8) {
	for i := range len(digits) {
		values[digits[i]] = uint8(i + 1)
	}
	return values
}()

// intervalColumn is a field of Interval: a time or a number of bytes.
type intervalColumn struct {
	name  string
	time  func(*Interval) *Seconds
	bytes func(*Interval) *int64
}

var intervalColumns = [...]intervalColumn{
	{name: "point_to_point", time: func(i *Interval) *Seconds { return &i.PointToPoint }},
	{name: "collective", time: func(i *Interval) *Seconds { return &i.Collective }},
	{name: "other_mpi", time: func(i *Interval) *Seconds { return &i.OtherMPI }},
	{name: "file_io", time: func(i *Interval) *Seconds { return &i.FileIO }},
	{name: "gpu", time: func(i *Interval) *Seconds { return &i.GPU }},
	{name: "parallel", time: func(i *Interval) *Seconds { return &i.Parallel }},
	{name: "useful", time: func(i *Interval) *Seconds { return &i.Useful }},
	{name: "sent", bytes: func(i *Interval) *int64 { return &i.Sent }},
	{name: "read", bytes: func(i *Interval) *int64 { return &i.Read }},
	{name: "written", bytes: func(i *Interval) *int64 { return &i.Written }},
	{name: memoryColumn, bytes: func(i *Interval) *int64 { return &i.Memory }},
}

// get is 0 for what cannot be.
func (c *intervalColumn) get(i *Interval) float64 {
	if c.time == nil {
		return float64(min(max(*c.bytes(i), 0), MostIntervalBytes))
	}
	if time := *c.time(i); within(time, longestRun*mostThreads) {
		return float64(time)
	}
	return 0
}

// exponents bounds a column's units: from a nanosecond or a byte, to what keeps the largest possible figure.
func (c *intervalColumn) exponents() (least, most int) {
	if c.time != nil {
		return -30, 36
	}
	return 0, 43
}

// Pack returns the columns that are not all zero. It rounds the running sums and not the
// values, so that the sum over any span is right to one unit. Recent is left out.
func (v *Intervals) Pack() []PackedColumn {
	var packed []PackedColumn
	values, text := make([]float64, len(v.List)), make([]byte, 2*len(v.List))
	for c := range intervalColumns {
		column := &intervalColumns[c]
		least, most := math.Inf(1), 0.0
		for i := range v.List {
			if values[i] = column.get(&v.List[i]); values[i] > 0 {
				least, most = min(least, values[i]), max(most, values[i])
			}
		}
		if most == 0 {
			continue
		}
		p, room := PackedColumn{Name: column.name}, float64(largestValue)
		if p.Name == memoryColumn {
			p.Base, most, room = int64(least), most-least, room-1
		}
		p.Exponent, _ = column.exponents()
		unit := math.Ldexp(1, p.Exponent)
		for ; most > room*unit; unit *= 2 {
			p.Exponent++
		}
		var sum, given float64
		for i, value := range values {
			var units float64
			if p.Name != memoryColumn {
				sum += value / unit
				units = min(math.Round(sum)-given, room)
				given += units
			} else if value > 0 {
				units = 1 + math.Round((value-least)/unit)
			}
			text[2*i], text[2*i+1] = digits[int(units)/len(digits)], digits[int(units)%len(digits)]
		}
		if p.Digits = string(text); given > 0 || p.Name == memoryColumn {
			packed = append(packed, p)
		}
	}
	return packed
}

// Unpack fills one figure of the list, which must have its length. It ignores a name that it does not know.
func (v *Intervals) Unpack(p PackedColumn) error {
	for c := range intervalColumns {
		if column := &intervalColumns[c]; column.name == p.Name {
			return v.unpack(column, p)
		}
	}
	return nil
}

func (v *Intervals) unpack(column *intervalColumn, p PackedColumn) error {
	if len(p.Digits) != 2*len(v.List) {
		return errors.New("a column has the wrong length")
	}
	if least, most := column.exponents(); p.Exponent < least || p.Exponent > most || p.Base < 0 || p.Base > MostIntervalBytes {
		return errors.New("a column has an impossible unit")
	}
	unit, isMemory := Seconds(math.Ldexp(1, p.Exponent)), p.Name == memoryColumn
	for i := range v.List {
		high, low := int64(digitValues[p.Digits[2*i]])-1, int64(digitValues[p.Digits[2*i+1]])-1
		switch units := high*int64(len(digits)) + low; {
		case high < 0 || low < 0:
			return errors.New("a column has a character that is no digit")
		case column.time != nil:
			*column.time(&v.List[i]) = Seconds(units) * unit
		case isMemory && units > 0:
			v.List[i].Memory = p.Base + (units-1)<<p.Exponent
		default:
			*column.bytes(&v.List[i]) = units << p.Exponent
		}
	}
	return nil
}

// Rounded returns the intervals as a log gives them back, so that the job's banner and a later report agree.
func (v *Intervals) Rounded() *Intervals {
	rounded := &Intervals{Width: v.Width, List: make([]Interval, len(v.List))}
	for _, column := range v.Pack() {
		_ = rounded.Unpack(column) // Pack makes none that is refused
	}
	if v.Recent != nil {
		rounded.Recent = v.Recent.Intervals().Rounded().AsRecent(v.Recent.First)
	}
	return rounded
}
