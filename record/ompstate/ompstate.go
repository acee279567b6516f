// Package ompstate holds the Go twins of the structures in
// cshim/include/goipm_openmp.h, where they are documented.
package ompstate

//go:generate sh ../../mk/godefs.sh twins.go twins_gen.go
