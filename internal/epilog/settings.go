package epilog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"goipm/runtime/recovery"
)

const defaultTimeLimit = 20 * time.Second

// settings is the site's file, whose lines are NAME=VALUE.
type settings struct {
	stateDir, messages string
	timeLimit          time.Duration
}

func readSettings(path string) (settings, error) {
	s := settings{timeLimit: defaultTimeLimit}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	file, err := openTrusted(path, os.O_RDONLY)
	if err != nil {
		return s, fmt.Errorf("%w; the settings must be a file of root's, in a folder of root's", err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(file)
	if err != nil {
		return s, err
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		value = strings.Trim(value, `"'`)
		switch {
		case line == "" || line[0] == '#':
		case name == "IPM_STATEDIR":
			s.stateDir = value
		case name == "MESSAGES":
			s.messages = value
		case name == "TIME_LIMIT":
			seconds, err := strconv.ParseUint(value, 10, 16)
			if err != nil || seconds == 0 {
				return s, fmt.Errorf("%s: TIME_LIMIT=%s is not valid; use a number of seconds", path, value)
			}
			s.timeLimit = time.Duration(seconds) * time.Second
		default:
			return s, fmt.Errorf("%s: %q is no setting; use IPM_STATEDIR, TIME_LIMIT or MESSAGES", path, line)
		}
	}
	return s, nil
}

// folders returns where the user's jobs keep their state.
func (s settings) folders(who account, getenv func(string) string) []string {
	chosen := cmp.Or(getenv("IPM_STATEDIR"), os.Expand(s.stateDir, func(name string) string {
		switch name {
		case "USER", "LOGNAME":
			return who.Name
		case "UID":
			return strconv.Itoa(who.UID)
		}
		return getenv(name)
	}))
	if chosen != "" {
		return []string{chosen}
	}
	return recovery.DefaultFolders(who.UID)
}
