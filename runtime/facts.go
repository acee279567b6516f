package runtime

import (
	"bytes"
	"cmp"
	"os"
	"strconv"
	"strings"

	"goipm/internal/version"
	"goipm/report/profile"
	"goipm/runtime/config"
)

// The kinds of the runtime's notes in the state file.
const (
	factsNote      = "facts"
	libraryNote    = "library"
	warningNote    = "warning"
	usageNote      = "usage"
	objectNote     = "object"
	vacatedNote    = "vacated"
	siteNote       = "site"
	regionNote     = "region"
	gpuNote        = "gpu runtime"
	allocationNote = "allocation"
	draftNote      = "draft"
)

// facts is what is known of a process from its start.
type facts struct {
	Version, Host, User string
	JobID, Account      string
	Element             string `json:",omitempty"`
	Launch              launch
	Destination         *destination `json:",omitempty"`
	Machine, System     string
	Command, Executable []byte // not always UTF-8
	Nested              bool
	CPUs                string
	HostCPUs            int
	MemoryLimit         *profile.MemoryLimit `json:",omitempty"`
	LogLimit            *int                 // as in config.Config; nil in the state of a release that had no limit
}

func readFacts(host Host, settings config.Config, mpiFollows bool) facts {
	first := func(names ...string) string { return firstSet(host.Getenv, names...) }
	architecture, system := platform()
	command, _ := os.ReadFile("/proc/self/cmdline")
	executable := executablePath()
	const longestCommand = 4096
	command = bytes.TrimRight(command[:min(len(command), longestCommand)], "\x00")
	return facts{
		Version: version.Number, Host: host.Hostname(), User: userName(first("USER", "LOGNAME")),
		JobID: JobID(host.Getenv), Element: ArrayElement(host.Getenv), Launch: readLaunch(host, mpiFollows),
		Destination: readDestination(settings),
		Account:     first("SLURM_JOB_ACCOUNT", "PBS_ACCOUNT", "LSB_PROJECT_NAME", "SGE_ACCOUNT"),
		Machine:     cmp.Or(settings.Machine, architecture), System: architecture + "_" + system,
		Command: bytes.ReplaceAll(command, []byte{0}, []byte{' '}), Executable: []byte(executable),
		Nested: settings.Nested, CPUs: procStatus("Cpus_allowed_list"), HostCPUs: onlineCPUs(), LogLimit: &settings.LogLimit,
		MemoryLimit: readMemoryLimit(os.DirFS("/")),
	}
}

// userName never asks the name service: thousands of ranks would ask at once.
func userName(fromEnvironment string) string {
	if fromEnvironment != "" {
		return fromEnvironment
	}
	uid := strconv.Itoa(os.Getuid())
	users, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(users)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == uid {
			return fields[0]
		}
	}
	return uid
}

// procStatus returns a field of /proc/self/status, or "".
func procStatus(field string) string {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	return firstLine(rest)
}

func onlineCPUs() int {
	list, _ := os.ReadFile("/sys/devices/system/cpu/online")
	return profile.CountCPUs(string(list))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.Join(strings.Fields(line), " ")
}

// NoteGPU names a GPU runtime that the program uses and no adapter sees. "" takes that back.
func (r *Runtime) NoteGPU(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state.Note(gpuNote, name)
}
