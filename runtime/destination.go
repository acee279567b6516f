package runtime

import (
	"strconv"

	"goipm/record/statefile"
	"goipm/runtime/config"
)

// destination is where and how a process would write its log, for whoever has to do so in its place.
type destination struct {
	Folder, Stem []byte // not always UTF-8
	Log, Run     string
	Gzip         bool
	Umask        int
}

func readDestination(settings config.Config) *destination {
	folder, stem := settings.LogPlace()
	// The system call that reads the umask also sets it, under the application's other threads.
	umask, err := strconv.ParseUint(procStatus("Umask"), 8, 9)
	if err != nil {
		umask = 0o077
	}
	return &destination{[]byte(folder), []byte(stem), settings.Log, settings.Run, settings.Gzip, int(umask)}
}

// Origin is the scheduler's job that a state belongs to, and what that job wanted of its log.
type Origin struct {
	JobID, Element string
	// Settings has those that name and shape the log. It is nil in the state of a release that did not record them.
	Settings *config.Config
	Umask    int
}

// RecordedOrigin needs no more of a state than its first section of notes.
func RecordedOrigin(state *statefile.State) Origin {
	facts, _ := statefile.Latest[facts](state, factsNote)
	origin := Origin{JobID: facts.JobID, Element: facts.Element}
	if d := facts.Destination; d != nil {
		origin.Umask = d.Umask & 0o777
		origin.Settings = &config.Config{LogDir: string(d.Folder), OutFile: string(d.Stem), Log: d.Log, Run: d.Run, Gzip: d.Gzip}
	}
	return origin
}
