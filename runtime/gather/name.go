package gather

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"goipm/report/profile"
	"goipm/runtime/config"
)

const (
	extension = ".ipm.xml"
	maxWord   = 48
)

// logName is the name that a log should get.
type logName struct{ folder, stem, extension string }

// path returns the name to try when so many have been taken.
func (n logName) path(taken int) string {
	if taken > 0 {
		n.stem += fmt.Sprintf(".%d", taken)
	}
	return filepath.Join(n.folder, n.stem+n.extension)
}

// LogPath returns the path of a whole job's log when so many of its names have been taken.
func LogPath(job *profile.Job, settings config.Config, taken int) string {
	return nameLog(job, 0, false, settings).path(taken)
}

func nameLog(job *profile.Job, rank int, alone bool, settings config.Config) logName {
	folder, stem := settings.LogPlace()
	if stem == "" {
		stem = fmt.Sprintf("%s.%s.%d.%s", word(job.User, "user"), word(filepath.Base(job.Executable), "program"),
			job.Start.Unix(), word(job.Cookie, "0"))
		if settings.Run != "" {
			stem += "." + word(settings.Run, "run")
		}
	}
	if alone && job.Size > 1 {
		stem += fmt.Sprintf(".rank%d", rank)
	}
	if settings.Gzip {
		return logName{folder, stem, extension + ".gz"}
	}
	return logName{folder, stem, extension}
}

// word makes text safe in a file's name, and in a shell without quotes.
func word(text, otherwise string) string {
	text = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-+.", r) {
			return r
		}
		return '_'
	}, strings.TrimLeft(text, "-."))
	return cmp.Or(text[:min(len(text), maxWord)], otherwise)
}
