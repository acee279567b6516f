package profiletest

import (
	"reflect"
	"strconv"

	"goipm/report/profile"
)

// FillRecords gives the rank every module's record, and each field that is
// logged a value made from next. The values mean nothing, and need not agree.
func FillRecords(r *profile.Rank, next func() int) { fill(reflect.ValueOf(r).Elem(), next) }

func fill(v reflect.Value, next func() int) {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case v.Kind() == reflect.Struct:
		for _, f := range reflect.VisibleFields(v.Type()) {
			if tag := f.Tag.Get("log"); tag != "" && tag != "-" {
				fill(v.FieldByIndex(f.Index), next)
			}
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), next)
		}
	case v.Kind() == reflect.String:
		v.SetString(`<"&> ` + strconv.Itoa(next()))
	case v.Kind() == reflect.Bool:
		v.SetBool(next()%2 == 1)
	case v.CanFloat():
		v.SetFloat(float64(next()) / 3)
	default:
		v.Set(reflect.ValueOf(next()).Convert(v.Type()))
	}
}
