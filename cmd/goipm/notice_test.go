package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// listed returns the lines that go list makes of all that a program is built from, each once.
func listed(t *testing.T, program, template string) []string {
	t.Helper()
	command := exec.Command("go", "list", "-deps", "-f", template, "./cmd/"+program)
	command.Env = append(command.Environ(), "GOOS=linux", "CGO_ENABLED=1")
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Compact(slices.Sorted(slices.Values(strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }))))
}

// licenceIn names the first licence in a module's licence file, by words that only its text has.
func licenceIn(t *testing.T, folder string) string {
	t.Helper()
	files, _ := filepath.Glob(folder + "/[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*") // the pattern is well formed
	if len(files) == 0 {
		t.Fatalf("%s has no licence", folder)
	}
	names := map[string]string{"Apache License": "Apache-2.0", "Permission is hereby granted, free of charge": "MIT", "Neither the name": "BSD-3-Clause"}
	return names[regexp.MustCompile("Apache License|Permission is hereby granted, free of charge|Neither the name").FindString(contentOf(t, files[0]))]
}

func TestNoticeNamesAllThatIsLinkedAndEmbedded(t *testing.T) {
	t.Chdir("../..")
	notice := contentOf(t, "NOTICE.md")
	matches := func(pattern, text string) [][]string {
		t.Helper()
		all := regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1)
		if len(all) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		return all
	}
	mentions := func(pattern, file string) {
		t.Helper()
		for _, match := range matches(pattern, contentOf(t, file)) {
			if !strings.Contains(notice, match[1]) {
				t.Errorf("NOTICE.md lacks %s, of %s", match[1], file)
			}
		}
	}
	mentions(`^/\*! (Apache ECharts [\d.]+),`, "report/html/page/echarts/echarts.min.js")
	mentions(`^(\w+)/\S+\.js:$`, "report/html/page/echarts/echarts.min.js")
	mentions(`"\$runtime/(\S+\.go)":`, "mk/overlay.sh")

	type row struct{ In, Licence string }
	written, linked := map[string]row{}, map[string]row{}
	for _, match := range matches("^\\| `(\\S+)` \\| (.+) \\| .+ \\| (.+) \\|$", notice) {
		written[match[1]] = row{match[2], match[3]}
	}
	for _, program := range []string{"goipm", "core"} {
		for _, line := range listed(t, program, `{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}`) {
			module, folder, _ := strings.Cut(line, " ")
			linked[module] = row{strings.TrimPrefix(linked[module].In+", "+program, ", "), licenceIn(t, folder)}
		}
		// goipm's own files have no copyright line.
		for _, file := range listed(t, program, `{{if and .Module .Module.Main}}{{range .EmbedFiles}}{{$.ImportPath}}/{{println .}}{{end}}{{end}}`) {
			if file = strings.TrimPrefix(file, "goipm/"); strings.Contains(contentOf(t, file), "Copyright") && !strings.Contains(notice, file) {
				t.Errorf("NOTICE.md lacks %s", file)
			}
		}
	}
	if diff := cmp.Diff(written, linked); diff != "" {
		t.Errorf("the modules (-in NOTICE.md +linked):\n%s", diff)
	}
}
