package tabular

import (
	"encoding/json"
	"slices"
)

// Object is a JSON object that keeps its keys in order. A nil one is null.
type Object []Member

// Member is a key and its value: a Cell, or whatever encoding/json takes.
type Member struct {
	Key   string
	Value any
}

// With returns the object with a key set. A new key comes last.
func (o Object) With(key string, value any) Object {
	if i := slices.IndexFunc(o, func(m Member) bool { return m.Key == key }); i >= 0 {
		return slices.Replace(slices.Clone(o), i, i+1, Member{key, value})
	}
	return append(slices.Clip(o), Member{key, value})
}

// Without returns the object without these keys.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	if o == nil {
		return []byte("null"), nil
	}
	text := []byte{'{'}
	for i, member := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(appendEncoded(text, member.Key), ':')
		if cell, ok := member.Value.(Cell); ok {
			text = cell.appendJSON(text)
			continue
		}
		value, err := json.Marshal(member.Value)
		if err != nil {
			return nil, err
		}
		text = append(text, value...)
	}
	return append(text, '}'), nil
}
