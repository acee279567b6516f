package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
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
			d.Reader, err = transcode(buffered, head)
			return d, err
		}
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, errors.New("the gzip data are damaged or cut off at their start")
		}
		layer := &inflater{Reader: z}
		d.layers, input = append(d.layers, layer), layer
	}
}

var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"'>]{1,40})["']`)
})

func transcode(text io.Reader, head []byte) (io.Reader, error) {
	for _, other := range []struct{ magic, name, tool string }{
		{"BZh", "compressed with bzip2", "bzcat"}, {"\xfd7zXZ", "compressed with xz", "xzcat"},
		{"\x28\xb5\x2f\xfd", "compressed with zstd", "zstdcat"}, {"PK\x03\x04", "a zip archive", "unzip -p"},
	} {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return nil, fmt.Errorf("the file is %s; unpack it first, or pipe it in: %s FILE | goipm parse -", other.name, other.tool)
		}
	}
	const tarMagicAt = 257
	if len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && head[tarMagicAt-1] == 0 {
		return nil, errors.New("the file is a tar archive; unpack it first")
	}
	for _, wide := range []struct {
		mark, bare string
		encoding   encoding.Encoding
	}{
		{"\xff\xfe\x00\x00", "<\x00\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
		{"\x00\x00\xfe\xff", "\x00\x00\x00<", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
		{"\xff\xfe", "<\x00", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"\xfe\xff", "\x00<", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	} {
		if bytes.HasPrefix(head, []byte(wide.mark)) || bytes.HasPrefix(head, []byte(wide.bare)) {
			return wide.encoding.NewDecoder().Reader(text), nil
		}
	}
	// The reader itself tells UTF-8 from Latin-1, by the bytes. An encoding that
	// we do not know still has its markup and figures in ASCII, as the match shows.
	if match := declaration().FindSubmatch(head); match != nil && !strings.HasPrefix(strings.ToLower(string(match[1])), "utf") {
		declared, err := htmlindex.Get(string(match[1]))
		if name, _ := htmlindex.Name(declared); err == nil && declared != charmap.Windows1252 && declared != encoding.Replacement && !strings.HasPrefix(name, "utf") {
			return declared.NewDecoder().Reader(text), nil
		}
	}
	return text, nil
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
