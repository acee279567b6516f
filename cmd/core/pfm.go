//go:build linux && cgo

package main

var encodeEvent func(name string, attr []byte) error
