package gather

import (
	"bytes"
	"compress/gzip"

	"goipm/report/profile"
	"goipm/report/xmllog"
)

// encodeTask returns the rank's part of the log, which is empty on failure:
// a reader then reports the rank as missing.
func encodeTask(rank *profile.Rank, o *order) ([]byte, error) {
	return encodePart(o, func() []byte {
		own := *rank
		o.apply(&own.Job)
		return xmllog.AppendRank(make([]byte, 0, xmllog.RankSize(&own, o.Terse)+1), &own, o.Terse) // and a block's last byte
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
