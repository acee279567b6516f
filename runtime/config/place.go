package config

import (
	"path/filepath"
	"strings"
)

// LogPlace returns the log's folder, as an absolute path, and the name that the
// user chose for it, without .ipm.xml; "" if there is none.
func (c Config) LogPlace() (folder, stem string) {
	folder, stem = filepath.Split(c.OutFile)
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(c.LogDir, folder)
	}
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return folder, strings.TrimSuffix(strings.TrimSuffix(stem, ".ipm.xml.gz"), ".ipm.xml")
}
