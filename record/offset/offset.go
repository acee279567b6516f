// Package offset holds the Go twin of the structure in
// cshim/include/goipm_trace.h, where it is documented.
package offset

//go:generate sh ../../mk/godefs.sh twins.go twins_gen.go
