package page

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"iter"
)

// maxPacked bounds what a table or a chart carries beyond what it shows.
const maxPacked = 3 << 20

// pack returns items as assets/packed.js reads them: lines of JSON, gzipped, in the base64 that HTML need not escape. It stops
// at about maxPacked bytes, and says how many it took, and whether that is all.
func pack[T any](items iter.Seq[T]) (packed string, n int, whole bool) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	encoder := json.NewEncoder(compressor)
	whole = true
	for item := range items {
		if whole = out.Len() < maxPacked && encoder.Encode(item) == nil; !whole {
			break
		}
		n++
	}
	_ = compressor.Close() // a buffer takes all that it is given
	return base64.RawURLEncoding.EncodeToString(out.Bytes()), n, whole
}
