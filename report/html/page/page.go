// Package page lays out blocks of text, tables and charts as one HTML file that
// makes no network request. Every string that it is given is shown as text, never
// as markup. It knows nothing of MPI or of logs.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"goipm/internal/version"
	"goipm/report/table"
)

//go:embed assets echarts/echarts.min.js
var files embed.FS

// Page is one HTML file.
type Page struct {
	Title    string
	Subtitle string  // set in a fixed-width font: a command line or a folder
	Head     []Block // the first screen
	Sections []Section
}

// Section is a part of a page with an entry in its menu. One without blocks is left out.
type Section struct {
	Title  string
	Blocks []Block
}

// Block is a paragraph, a table, a chart or another of this package's types. A nil Block is left out.
type Block interface {
	// view returns the name of the block's template in assets/page.html, and its data.
	view() (name string, data any)
}

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	layout := template.New("page.html")
	_, err := layout.Funcs(template.FuncMap{
		"render": func(b Block) (template.HTML, error) { return render(layout, b) },
		"anchor": func(title string) string {
			return strings.ToLower(strings.NewReplacer(" ", "-", "/", "").Replace(title))
		},
		"short": short,
		"hover": hover,
		"width": func(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*min(max(fraction, 0), 1)) },
	}).ParseFS(files, "assets/page.html")
	if err != nil {
		return err
	}
	style, err := concatenate("assets/page.css")
	if err != nil {
		return err
	}
	script, err := concatenate("echarts/echarts.min.js",
		"assets/dom.js", "assets/packed.js", "assets/units.js", "assets/zoom.js", "assets/charts.js",
		"assets/timeaxis.js", "assets/timemap.js", "assets/timeline.js", "assets/tables.js", "assets/page.js")
	if err != nil {
		return err
	}
	digest := sha256.Sum256(script)
	var out bytes.Buffer
	err = layout.Execute(&out, map[string]any{
		"Page": p, "Version": version.Number, "Style": template.CSS(style), "Script": template.JS(script),
		// The browser itself then refuses any request, and any script but ours.
		"Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
			base64.StdEncoding.EncodeToString(digest[:]) + "'",
	})
	if err != nil {
		return err
	}
	_, err = w.Write(bytes.ToValidUTF8(out.Bytes(), []byte("\uFFFD")))
	return err
}

func render(layout *template.Template, b Block) (template.HTML, error) {
	if b == nil {
		return "", nil
	}
	name, data := b.view()
	var out strings.Builder
	err := layout.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

func concatenate(names ...string) ([]byte, error) {
	var all []byte
	for _, name := range names {
		content, err := files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		// A checkout with CRLF would break the script's digest: browsers hash it with LF.
		all = append(all, bytes.ReplaceAll(content, []byte("\r"), nil)...)
	}
	return all, nil
}

func short(text string) string { return table.Shorten(text, 200) }

// hover returns a cell's figure with all its digits, and its hint.
func hover(cell table.Cell) string {
	exact := cell.Exact()
	if exact != "" && cell.Hint != "" {
		exact += "; "
	}
	return exact + table.Shorten(cell.Hint, 400)
}
