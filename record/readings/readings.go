// Package readings holds the Go twins of the structures in
// cshim/include/goipm_counters.h, where they are documented.
package readings

//go:generate sh ../../mk/godefs.sh twins.go twins_gen.go
