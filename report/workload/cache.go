package workload

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/s2"

	"goipm/internal/atomicfile"
	"goipm/internal/version"
)

// A cache is one line of text, then records in the order of the walk, as gob
// within S2, whose checksums keep a damaged record from being used. Since both
// the old cache and the folder come in that order, neither is held in memory.
const (
	cacheMagic  = "goipm workload cache "
	cacheFormat = 4
)

// cacheHeader also names the release, since another may draw other figures from the same log.
func cacheHeader() string { return fmt.Sprintf("%s%d %s\n", cacheMagic, cacheFormat, version.Number) }

// record is one log, as it was when it was read.
type record struct {
	Path           string // within the folder, with slashes
	Size, Modified int64
	Job            *Job
}

// DefaultCache returns the file in the user's cache folder that belongs to a folder of logs.
func DefaultCache(folder string) (string, error) {
	home, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(folder)
	return filepath.Join(home, "goipm", fmt.Sprintf("workload-%016x", xxhash.Sum64String(absolute))), err
}

// oldCache is read along with the walk. One that is missing, outdated or damaged just ends early.
type oldCache struct {
	file    *os.File
	decoder *gob.Decoder // nil at the end
	next    record
}

var errNotCache = errors.New("it is not a cache of goipm workload; name another file with --cache")

func openCache(path string) (*oldCache, error) {
	if info, err := os.Stat(path); err != nil {
		return &oldCache{}, nil
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w", path, errNotCache)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	input := bufio.NewReader(file)
	header, _ := input.ReadSlice('\n') // what a short or long line holds is judged below
	c := &oldCache{file: file}
	switch line := string(header); {
	case line == cacheHeader():
		c.decoder = gob.NewDecoder(s2.NewReader(input))
		c.advance()
	case !strings.HasPrefix(line, cacheMagic) && !strings.HasPrefix(cacheMagic, line):
		c.close()
		return nil, fmt.Errorf("%s: %w", path, errNotCache)
	}
	return c, nil
}

func (c *oldCache) advance() {
	if c.next = (record{}); c.decoder.Decode(&c.next) != nil {
		c.decoder = nil
	}
}

// find returns the job of a file that has not changed, or nil. Files must be asked for in the order of the walk.
func (c *oldCache) find(file record) *Job {
	for c.decoder != nil && slices.Compare(strings.Split(c.next.Path, "/"), strings.Split(file.Path, "/")) < 0 {
		c.advance()
	}
	if c.decoder == nil || c.next.Path != file.Path || c.next.Size != file.Size || c.next.Modified != file.Modified {
		return nil
	}
	return c.next.Job
}

func (c *oldCache) close() {
	if c.file != nil {
		_ = c.file.Close() // it was only read
	}
}

// newCache takes the old one's place once it is whole. After an error it does nothing but keep that error.
type newCache struct {
	path       string
	file       *atomicfile.File
	compressor *s2.Writer
	encoder    *gob.Encoder
	err        error
}

func createCache(path string) *newCache {
	c := &newCache{path: path}
	if c.err = os.MkdirAll(filepath.Dir(path), 0o700); c.err != nil {
		return c
	}
	// Only its owner can read it, as befits a file that tells of other people's jobs.
	if c.file, c.err = atomicfile.Create(filepath.Dir(path), 0o600); c.err != nil {
		return c
	}
	_, c.err = io.WriteString(c.file, cacheHeader())
	c.compressor = s2.NewWriter(c.file, s2.WriterConcurrency(1))
	c.encoder = gob.NewEncoder(c.compressor)
	return c
}

func (c *newCache) add(r *record) {
	if c.err == nil {
		c.err = c.encoder.Encode(r)
	}
}

func (c *newCache) commit() error {
	if c.file != nil {
		defer c.file.Discard()
		if c.err = errors.Join(c.err, c.compressor.Close()); c.err == nil {
			c.err = c.file.Replace(c.path)
		}
	}
	return c.err
}
