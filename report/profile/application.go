package profile

import (
	"path"
	"strings"
)

// Application names the program that ran, without its folder. For an
// interpreter it adds the script or module, since "python3" tells no job from another.
func (j *Job) Application() string {
	words := strings.Fields(j.Command)
	var name string
	switch {
	case j.Executable != "" && (len(words) == 0 || strings.Contains(j.Executable, " ")):
		name = path.Base(j.Executable)
	case len(words) > 0:
		name = path.Base(words[0])
	default:
		return "unknown program"
	}
	switch interpreter := strings.TrimRight(name, "0123456789."); interpreter {
	case "python", "pypy", "julia", "Rscript":
		return strings.TrimSpace(interpreter + " " + script(words))
	}
	return name
}

// script finds what an interpreter's command line runs; "" for code given on the line.
func script(words []string) string {
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-c" || word == "-e":
			return ""
		case word == "-X" || word == "-W" || word == "-t" || word == "-p":
			i++ // the option's value
		case !strings.HasPrefix(word, "-") && word != "mpi4py":
			return path.Base(word)
		}
	}
	return ""
}
