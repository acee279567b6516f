package workload

import (
	"bufio"
	"bytes"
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

// A cache is one line of text, then blocks of records in the order of the walk, as gob
// within S2, whose checksums keep a damaged record from being used. Since both
// the old cache and the folder come in that order, neither is held in memory.
// Each block is a gob stream of its own, so one whose logs are unchanged is copied as it is.
const (
	cacheMagic  = "goipm workload cache "
	cacheFormat = 4
	fullBlock   = 128 << 10 // bytes; a smaller one is joined with its neighbours when it is written again
)

// cacheHeader also names the release, since another may draw other figures from the same log.
func cacheHeader() string { return fmt.Sprintf("%s%d %s\n", cacheMagic, cacheFormat, version.Number) }

// record is one log, as it was when it was read.
type record struct {
	Path           string // within the folder, with slashes
	Size, Modified int64
	Job            *Job
	from           *block // of the old cache, or nil
}

// block is some records of the old cache.
type block struct {
	encoded []byte
	records int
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
	blocks  *gob.Decoder
	records []record // the rest of a block; empty at the end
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
		c.blocks = gob.NewDecoder(s2.NewReader(input))
		c.readBlock()
	case !strings.HasPrefix(line, cacheMagic) && !strings.HasPrefix(cacheMagic, line):
		c.close()
		return nil, fmt.Errorf("%s: %w", path, errNotCache)
	}
	return c, nil
}

func (c *oldCache) readBlock() {
	b := new(block)
	if c.records = nil; c.blocks.Decode(&b.encoded) != nil {
		return
	}
	for decoder := gob.NewDecoder(bytes.NewReader(b.encoded)); ; b.records++ {
		r := record{from: b}
		if decoder.Decode(&r) != nil {
			return
		}
		c.records = append(c.records, r)
	}
}

// find returns the record of a file that has not changed, or else file. Files must be asked for in the order of the walk.
func (c *oldCache) find(file record) record {
	for len(c.records) > 0 {
		next := c.records[0]
		if next.Path != file.Path && slices.Compare(strings.Split(next.Path, "/"), strings.Split(file.Path, "/")) > 0 {
			break
		}
		if c.records = c.records[1:]; len(c.records) == 0 {
			c.readBlock()
		}
		if next.Path == file.Path && next.Size == file.Size && next.Modified == file.Modified {
			return next
		}
	}
	return file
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
	blocks     *gob.Encoder
	held       []record // of one old block, which may turn out to be whole
	open       bytes.Buffer
	records    *gob.Encoder // into open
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
	c.blocks, c.records = gob.NewEncoder(c.compressor), gob.NewEncoder(&c.open)
	return c
}

// add takes the records in the order of the walk. Their jobs must not change afterwards.
func (c *newCache) add(r record) {
	if len(c.held) > 0 && c.held[0].from != r.from {
		c.encodeHeld()
	}
	c.held = append(c.held, r)
	switch {
	case r.from == nil || len(r.from.encoded) < fullBlock:
		c.encodeHeld()
	case len(c.held) == r.from.records:
		c.endBlock()
		c.write(r.from.encoded)
		c.held = c.held[:0]
	}
}

func (c *newCache) encodeHeld() {
	for i := 0; i < len(c.held) && c.err == nil; i++ {
		if c.err = c.records.Encode(&c.held[i]); c.open.Len() >= fullBlock {
			c.endBlock()
		}
	}
	c.held = c.held[:0]
}

func (c *newCache) endBlock() {
	if c.open.Len() > 0 {
		c.write(c.open.Bytes())
		c.open.Reset()
		c.records = gob.NewEncoder(&c.open)
	}
}

func (c *newCache) write(encoded []byte) {
	if c.err == nil {
		c.err = c.blocks.Encode(encoded)
	}
}

func (c *newCache) commit() error {
	if c.file != nil {
		defer c.file.Discard()
		c.encodeHeld()
		c.endBlock()
		if c.err = errors.Join(c.err, c.compressor.Close()); c.err == nil {
			c.err = c.file.Replace(c.path)
		}
	}
	return c.err
}
