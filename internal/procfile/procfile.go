// Package procfile reads the small files of /proc and /sys.
package procfile

import (
	"os"
	"strconv"
	"strings"
)

// Text returns a file's content without the space around it.
func Text(path string) (string, error) {
	content, err := os.ReadFile(path)
	return strings.TrimSpace(string(content)), err
}

// Number returns the one whole number that a file holds.
func Number(path string) (int64, error) {
	text, err := Text(path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 0, 64)
}
