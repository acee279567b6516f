package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	headSize = 512
	// mostLayers allows for a log that was compressed once more on its way.
	mostLayers = 2
)

// decoded is the text of a log, whatever it was stored as.
type decoded struct {
	io.Reader
	layers []*inflater
}

// damaged reports whether compressed data were wrong, rather than only cut off.
func (d *decoded) damaged() bool {
	for _, layer := range d.layers {
		if layer.damaged {
			return true
		}
	}
	return false
}

// An inflater makes damage look like the end of a log that was cut off, so
// that what came before it is kept.
type inflater struct {
	*gzip.Reader
	damaged bool
}

func (z *inflater) Read(p []byte) (int, error) {
	n, err := z.Reader.Read(p)
	if errors.Is(err, gzip.ErrHeader) {
		return n, io.EOF // padding after the last member; if a member is lost, the log's end is missing too
	}
	var failed *readError
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.As(err, &failed) {
		z.damaged, err = true, io.ErrUnexpectedEOF
	}
	return n, err
}

// decode goes by the content, not the file's name.
func decode(input io.Reader) (*decoded, error) {
	d := &decoded{}
	for {
		buffered := bufio.NewReader(input)
		head, err := buffered.Peek(headSize)
		var failed *readError
		if errors.As(err, &failed) {
			return nil, err
		}
		if !bytes.HasPrefix(head, []byte("\x1f\x8b")) || len(d.layers) == mostLayers {
			if len(head) == 0 && !errors.Is(err, io.EOF) {
				return nil, errors.New("the gzip data are damaged or cut off at their start")
			}
			// Peek has used up the error, which a reader that failed gives again.
			d.Reader = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
			return d, packed(head)
		}
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, errors.New("the gzip data are damaged or cut off at their start")
		}
		layer := &inflater{Reader: z}
		d.layers, input = append(d.layers, layer), layer
	}
}

// packed names the archives that are not read, and how to open them.
func packed(head []byte) error {
	for _, other := range []struct{ magic, name, tool string }{
		{"BZh", "compressed with bzip2", "bzcat"}, {"\xfd7zXZ", "compressed with xz", "xzcat"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd", "zstdcat"}, {"PK\x03\x04", "a zip archive", "unzip -p"},
	} {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return fmt.Errorf("the file is %s; unpack it first, or pipe it in: %s FILE | goipm parse -", other.name, other.tool)
		}
	}
	const tarMagicAt = 257
	if len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && head[tarMagicAt-1] == 0 {
		return errors.New("the file is a tar archive; unpack it first")
	}
	return nil
}

// A readError is the file system's, as opposed to one in the data.
type readError struct{ error }

func (e *readError) Unwrap() error { return e.error }

// A meter counts the bytes of the files as they are stored.
type meter struct {
	input       io.Reader
	read, total int64
	progress    func(read, total int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.input.Read(p)
	if m.read += int64(n); m.progress != nil {
		m.progress(m.read, m.total)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = &readError{err}
	}
	return n, err
}
