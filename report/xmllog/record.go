package xmllog

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"goipm/report/profile"
)

// A layout says how a struct with `log:"name"` tags lies in the log, so that a
// module can add to its record without a change here. Numbers, flags, text, lists of
// numbers and what writes itself as text are attributes, left out where they are zero. Structs, and
// lists of structs or text, are child elements. Their names start with the
// record's, so that none can be taken for one of IPM's.
type layout struct {
	attributes []field
	children   []field
}

type field struct {
	name   string
	index  []int
	layout *layout // of a child
}

// rankLayout has a child for each module's record. A tag on a field that
// cannot be stored is a mistake in the source, which the package's tests catch.
var rankLayout = sync.OnceValue(func() *layout { return layoutOf(reflect.TypeFor[profile.Rank](), "") })

func layoutOf(t reflect.Type, prefix string) *layout {
	if t.Kind() == reflect.String {
		return &layout{attributes: []field{{name: "value"}}}
	}
	l := &layout{}
	for _, f := range reflect.VisibleFields(t) {
		name := f.Tag.Get("log")
		if name == "" || name == "-" {
			continue
		}
		kind, element := f.Type.Kind(), f.Type
		if kind == reflect.Slice || kind == reflect.Array || kind == reflect.Pointer {
			element = f.Type.Elem()
		}
		switch {
		case kind == reflect.String, kind != reflect.Pointer && numeric(element), textual(f.Type):
			l.attributes = append(l.attributes, field{name: name, index: f.Index})
		case kind != reflect.Array && element.Kind() == reflect.Struct, kind == reflect.Slice && element.Kind() == reflect.String:
			inner := prefix
			if inner == "" {
				inner = name + "_"
			}
			l.children = append(l.children, field{name: prefix + name, index: f.Index, layout: layoutOf(element, inner)})
		default:
			panic(fmt.Sprintf("xmllog: %s.%s has a log tag, but a %s cannot be logged", t, f.Name, f.Type))
		}
	}
	return l
}

// textual reports whether a type is a list that writes itself, in characters that XML need not escape.
func textual(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Implements(reflect.TypeFor[encoding.TextAppender]())
}

func numeric(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64 }

func (f *field) of(v reflect.Value) reflect.Value {
	if f.index == nil {
		return v
	}
	return v.FieldByIndex(f.index)
}

func find(fields []field, name []byte) *field {
	for i := range fields {
		if fields[i].name == string(name) {
			return &fields[i]
		}
	}
	return nil
}

// figuresElement holds those of a rank's own fields that have a tag and are attributes.
const figuresElement = "figures"

func (w *writer) records(r *profile.Rank) {
	l, rank := rankLayout(), reflect.ValueOf(r).Elem()
	if slices.ContainsFunc(l.attributes, func(f field) bool { return !f.of(rank).IsZero() }) {
		w.record(&field{name: figuresElement, layout: &layout{attributes: l.attributes}}, rank)
	}
	w.recordChildren(l, rank)
}

func (w *writer) recordChildren(l *layout, parent reflect.Value) {
	for i := range l.children {
		child := &l.children[i]
		switch v := child.of(parent); {
		case v.IsZero():
		case v.Kind() == reflect.Slice:
			for j := range v.Len() {
				w.record(child, v.Index(j))
			}
		default:
			w.record(child, reflect.Indirect(v))
		}
	}
}

func (w *writer) record(f *field, v reflect.Value) {
	w.open(f.name)
	for i := range f.layout.attributes {
		if attribute := &f.layout.attributes[i]; !attribute.of(v).IsZero() {
			w.attribute(attribute.name).value(attribute.of(v)).raw(`"`)
		}
	}
	tag := len(w.out)
	w.children()
	first := len(w.out)
	w.recordChildren(f.layout, v)
	if len(w.out) == first {
		w.out = w.out[:tag]
		w.empty()
	} else {
		w.close(f.name)
	}
}

func (w *writer) value(v reflect.Value) *writer {
	switch {
	case v.Kind() == reflect.String:
		w.escaped(v.String(), false)
	case v.Kind() == reflect.Bool && v.Bool():
		w.raw("1")
	case v.Kind() == reflect.Bool:
		w.raw("0")
	case v.CanInt():
		w.integer(v.Int())
	case v.CanUint():
		w.out = strconv.AppendUint(w.out, v.Uint(), 10)
	case v.CanFloat():
		w.out = strconv.AppendFloat(w.out, v.Float(), 'g', -1, v.Type().Bits())
	case textual(v.Type()):
		list, _ := reflect.TypeAssert[encoding.TextAppender](v)
		if text, err := list.AppendText(w.out); err == nil {
			w.out = text
		}
	default:
		for i := range v.Len() {
			if i > 0 {
				w.raw(" ")
			}
			w.value(v.Index(i))
		}
	}
	return w
}

// record reads the current element if it is a child that l knows.
func (d *Reader) record(l *layout, parent reflect.Value) {
	f := find(l.children, d.name)
	if l == rankLayout() && string(d.name) == figuresElement {
		f = &field{layout: &layout{attributes: l.attributes}}
	}
	if f == nil {
		return
	}
	v := f.of(parent)
	switch v.Kind() {
	case reflect.Slice:
		v = d.extend(v)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	default:
	}
	for _, a := range d.attributes {
		if attribute := find(f.layout.attributes, a.name); attribute != nil {
			d.value(attribute.of(v), a.value)
		}
	}
	for depth := d.depth(); d.child(depth); {
		d.record(f.layout, v)
	}
}

func (d *Reader) value(v reflect.Value, text []byte) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(d.string(text))
	case v.Kind() == reflect.Bool:
		v.SetBool(d.int(text) != 0)
	case v.CanInt():
		if n := d.int(text); d.fits(!v.OverflowInt(n)) {
			v.SetInt(n)
		}
	case v.CanUint():
		if n := d.uint(text); d.fits(!v.OverflowUint(n)) {
			v.SetUint(n)
		}
	case v.CanFloat():
		// A comparison with NaN is false. The bound keeps sums over ranks finite.
		if x := d.float(text); d.fits(x > -1e38 && x < 1e38) {
			v.SetFloat(x)
		}
	case textual(v.Type()):
		list, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
		d.fits(ok && list.UnmarshalText(text) == nil)
		d.take(v.Cap() * int(v.Type().Elem().Size()))
	default:
		i := 0
		for word := range bytes.FieldsSeq(text) {
			if v.Kind() == reflect.Slice {
				d.extend(v)
			}
			if i < v.Len() {
				d.value(v.Index(i), word)
			}
			i++
		}
	}
}
