package gather

import (
	"bytes"
	"compress/gzip"

	"goipm/report/profile"
	"goipm/report/xmllog"
)

// encodeTask returns the rank's part of the log, which is empty on failure:
// a reader then reports the rank as missing.
func encodeTask(rank *profile.Rank, o *order) (task []byte, err error) {
	err = attempt(func() error {
		own := *rank
		o.apply(&own.Job)
		task = pack(xmllog.AppendRank(nil, &own, o.Terse), o.Gzip)
		return nil
	})
	return task, err
}

func encodeEnds(s *profile.Summary, compress bool) (header, footer []byte, err error) {
	err = attempt(func() error {
		header = pack(xmllog.AppendHeader(nil, &s.Job), compress)
		footer = pack(xmllog.AppendFooter(nil, s), compress)
		return nil
	})
	return header, footer, err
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
