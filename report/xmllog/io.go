package xmllog

import (
	"slices"
	"strings"

	"goipm/report/profile"
)

// This file has IPM's own spelling of file I/O. goipm's record needs no code.

func (w *writer) ioModule(r *profile.Rank) {
	w.open("module").text("name", "POSIXIO").seconds("time", r.FileIO).content("module", "")
}

// isFileCall reports whether name is one of the file calls that IPM profiles.
func isFileCall(name string) bool {
	return slices.Contains([]string{
		"open", "creat", "close", "read", "write", "pread", "pwrite", "lseek", "truncate", "ftruncate",
		"fopen", "fdopen", "freopen", "fclose", "fflush", "fread", "fwrite", "fseek", "ftell", "rewind",
		"fgetpos", "fsetpos", "fgetc", "getc", "ungetc", "fgets", "fseeko", "fsync", "fdatasync",
		"readv", "writev", "preadv", "pwritev", "unlink", "unlinkat", "__xstat", "__lxstat", "__fxstat",
	}, strings.TrimSuffix(name, "64"))
}

// fileCalls makes the rank's record from the file calls in a log of IPM.
func (t *ipmTask) fileCalls(r *profile.Rank) {
	for _, call := range profile.SumCalls(slices.DeleteFunc(t.files, func(call profile.Call) bool { return !r.Possible(call) })) {
		if r.IO == nil {
			r.IO = &profile.IO{}
		}
		r.IO.Calls = append(r.IO.Calls, profile.IOCall{Name: call.Name, Count: call.Count, Bytes: max(call.Bytes, profile.Unknown), Time: call.Time})
		r.FileIO += call.Time
	}
}
