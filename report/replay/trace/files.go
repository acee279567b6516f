package trace

import "os"

// mostOpen is well below any limit on descriptors. A job may have far more ranks than that limit.
const mostOpen = 32

// files keeps a few journals open.
type files struct {
	open map[string]*os.File

	progress    func(done, total int64)
	done, total int64
}

// OnRead has progress told how far one reading of every thread's calls has come. It may be nil.
func (t *Trace) OnRead(progress func(done, total int64)) {
	t.files.progress, t.files.done, t.files.total = progress, 0, 0
	for _, r := range t.Present() {
		t.files.total += r.index.Good * int64(len(r.Threads))
	}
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
	n, err := file.ReadAt(data, offset)
	if p.files.done += int64(n); p.files.progress != nil {
		p.files.progress(p.files.done, p.files.total)
	}
	return n, err
}

func (f *files) close() {
	for _, file := range f.open {
		_ = file.Close() // it was only read
	}
	f.open = map[string]*os.File{}
}
