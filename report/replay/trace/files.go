package trace

import "os"

// mostOpen is well below any limit on descriptors. A job may have far more ranks than that limit.
const mostOpen = 32

// files keeps a few journals open.
type files struct {
	open map[string]*os.File
}

// pooled reads a journal whether or not it is open.
type pooled struct {
	files *files
	path  string
}

func (p pooled) ReadAt(data []byte, offset int64) (int, error) {
	file := p.files.open[p.path]
	if file == nil {
		if len(p.files.open) >= mostOpen || p.files.open == nil {
			p.files.close() // ranks take turns, so no file is likelier than another to be needed soon
		}
		var err error
		if file, err = os.Open(p.path); err != nil {
			return 0, err
		}
		p.files.open[p.path] = file
	}
	return file.ReadAt(data, offset)
}

func (f *files) close() {
	for _, file := range f.open {
		_ = file.Close() // it was only read
	}
	f.open = map[string]*os.File{}
}
