package callseq

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"io"
	"slices"
	"strings"
)

// MaxCode is the most bytes of code that a rank records.
const MaxCode = 32 << 20

// pieceLength keeps an element of the log short.
const pieceLength = 16 << 10

// Pack compresses the parts of a code into pieces of text, and returns their length. It gives up, and
// returns none, once that passes most.
func Pack(parts [][]byte, most int) (pieces []string, length int) {
	var text strings.Builder
	letters := base64.NewEncoder(base64.StdEncoding, &text)
	z := zlib.NewWriter(letters)
	for _, part := range parts {
		if _, _ = z.Write(part); text.Len() > most { // a Builder cannot fail
			return nil, 0
		}
	}
	if _, _ = z.Close(), letters.Close(); text.Len() > most {
		return nil, 0
	}
	for rest := text.String(); rest != ""; rest = rest[min(pieceLength, len(rest)):] {
		pieces = append(pieces, rest[:min(pieceLength, len(rest))])
	}
	return slices.Clip(pieces), text.Len()
}

// Unpack returns the code, once its checksum has been found right.
func Unpack(pieces []string) ([]byte, error) {
	const undrained = 1 << 20 // what a killed job adds to its code
	readers := make([]io.Reader, len(pieces))
	for i, piece := range pieces {
		readers[i] = strings.NewReader(piece)
	}
	z, err := zlib.NewReader(base64.NewDecoder(base64.StdEncoding, io.MultiReader(readers...)))
	if err != nil {
		return nil, ErrDamaged
	}
	var code bytes.Buffer
	if n, err := code.ReadFrom(io.LimitReader(z, MaxCode+undrained)); err != nil || n == MaxCode+undrained {
		return nil, ErrDamaged
	}
	return code.Bytes(), nil
}
