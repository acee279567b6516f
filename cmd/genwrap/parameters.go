package main

import "strings"

// opaque is the C type of a parameter that a wrapper only passes on. No
// profiled function takes a floating-point number or a structure, and on
// x86-64 and aarch64 every other argument fills one register or stack slot.
const opaque = "word"

// cType returns the C type of a named parameter, or "" for an unknown name.
func cType(name string, large bool) string {
	count := "int"
	if large {
		count = "MPI_Count"
	}
	switch name {
	case "count", "rcount":
		return count
	case "counts", "rcounts":
		return "const " + count + " *"
	case "total":
		return "MPI_Count"
	case "n", "dest", "source", "root", "target", "tag", "rtag", "locktype":
		return "int"
	case "flag", "index", "done", "indices":
		return "int *"
	case "buffer":
		return "const void *"
	case "handler":
		return "void *"
	case "type", "rtype":
		return "MPI_Datatype"
	case "types", "rtypes":
		return "const MPI_Datatype *"
	case "comm", "op", "win", "file", "group":
		return "MPI_" + strings.ToUpper(name[:1]) + name[1:]
	case "parent":
		return "MPI_Comm"
	case "newcomm", "oldcomm":
		return "MPI_Comm *"
	case "newfile", "oldfile":
		return "MPI_File *"
	case "label":
		return "const char *"
	case "newwin", "freed":
		return "MPI_Win *"
	case "held":
		return "MPI_Request"
	case "request", "requests":
		return "MPI_Request *"
	case "status", "statuses":
		return "MPI_Status *"
	case "message":
		return "MPI_Message *"
	}
	return ""
}
