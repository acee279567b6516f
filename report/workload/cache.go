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

// A cache is one line of text, then blocks of records in the order of the walk, as gob. Since both
// the old cache and the folder come in that order, neither is held in memory.
// Each block is packed by itself, so one whose logs are unchanged is copied as it is.
const (
	cacheMagic  = "goipm workload cache "
	cacheFormat = 4
	fullBlock   = 128 << 10 // bytes before packing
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

// block is some records of a cache.
type block struct {
	Packed  []byte // gob within S2, whose checksums keep a damaged record from being used
	Full    bool   // if not, it is joined with its neighbours when it is written again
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
	blocks  chan []record // decoded ahead, while the walk waits for the file system
	records []record      // the rest of a block; empty at the end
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
		c.blocks = make(chan []record, 1)
		go decodeBlocks(input, c.blocks)
		c.readBlock()
	case !strings.HasPrefix(line, cacheMagic) && !strings.HasPrefix(cacheMagic, line):
		c.close()
		return nil, fmt.Errorf("%s: %w", path, errNotCache)
	}
	return c, nil
}

// decodeBlocks goes on until the input ends or fails, as it does when its file is closed.
func decodeBlocks(input io.Reader, to chan<- []record) {
	defer close(to)
	blocks, unpacker := gob.NewDecoder(input), s2.NewReader(nil)
	for b := new(block); blocks.Decode(b) == nil; b = new(block) {
		unpacker.Reset(bytes.NewReader(b.Packed))
		to <- b.decode(unpacker)
	}
}

// decode returns all of the block's records, or none.
func (b *block) decode(unpacked io.Reader) (records []record) {
	for decoder := gob.NewDecoder(unpacked); ; b.records++ {
		r := record{from: b}
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return records
		} else if err != nil {
			return nil
		}
		records = append(records, r)
	}
}

func (c *oldCache) readBlock() { c.records = <-c.blocks }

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
	for more := c.blocks != nil; more; {
		_, more = <-c.blocks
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
	c.compressor = s2.NewWriter(nil, s2.WriterConcurrency(1))
	c.blocks, c.records = gob.NewEncoder(c.file), gob.NewEncoder(&c.open)
	return c
}

// add takes the records in the order of the walk. Their jobs must not change afterwards.
func (c *newCache) add(r record) {
	if len(c.held) > 0 && c.held[0].from != r.from {
		c.encodeHeld()
	}
	c.held = append(c.held, r)
	switch {
	case r.from == nil || !r.from.Full:
		c.encodeHeld()
	case len(c.held) == r.from.records:
		c.endBlock()
		c.write(r.from)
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
		var packed bytes.Buffer
		c.compressor.Reset(&packed)
		c.err = errors.Join(c.err, c.compressor.EncodeBuffer(c.open.Bytes()), c.compressor.Close())
		c.write(&block{Packed: packed.Bytes(), Full: c.open.Len() >= fullBlock})
		c.open.Reset()
		c.records = gob.NewEncoder(&c.open)
	}
}

func (c *newCache) write(b *block) {
	if c.err == nil {
		c.err = c.blocks.Encode(b)
	}
}

func (c *newCache) commit() error {
	if c.file != nil {
		defer c.file.Discard()
		c.encodeHeld()
		if c.endBlock(); c.err == nil {
			c.err = c.file.Replace(c.path)
		}
	}
	return c.err
}
