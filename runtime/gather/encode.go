package gather

import (
	"bytes"
	"compress/gzip"

	"goipm/report/profile"
	"goipm/report/xmllog"
)

// A part that grows step by step leaves several times its size behind, and one that is measured first is written twice.
// So a short one is given ample room, of which only what it fills becomes resident.
const usualPart, bytesPerItem = 64 << 10, 256

// encodeTask returns the rank's part of the log, which is empty on failure:
// a reader then reports the rank as missing.
func encodeTask(rank *profile.Rank, o *order) ([]byte, error) {
	return encodePart(o, func() []byte {
		own := *rank
		o.apply(&own.Job)
		room := usualPart
		if len(own.Entries)+len(own.Sites)+len(own.Regions) > usualPart/bytesPerItem {
			room = xmllog.RankSize(&own, o.Terse) + 1 // and a block's last byte
		}
		return xmllog.AppendRank(make([]byte, 0, room), &own, o.Terse)
	})
}

// encodePart packs what text returns.
func encodePart(o *order, text func() []byte) (part []byte, err error) {
	err = attempt(func() error {
		part = pack(text(), o.Gzip)
		return nil
	})
	return part, err
}

// pack makes text a gzip member. Members joined are one gzip file, so each rank compresses its own.
func pack(text []byte, compress bool) []byte {
	if !compress {
		return text
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // a bytes.Buffer does not fail
	_ = writer.Close()
	return packed.Bytes()
}
