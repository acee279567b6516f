//go:build !linux

package sampler

type recorder struct{}
