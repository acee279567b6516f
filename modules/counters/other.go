//go:build !linux

package counters

type recorder struct{}
