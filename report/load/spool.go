package load

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"goipm/report/profile"
)

// A spool keeps, in a temporary file, the times of each rank of a job whose summary has no room for them. Where a phase lies
// is known only once all ranks are read, and a pipe cannot be read again. It takes 5 kB for a rank.
type spool struct {
	file    *os.File
	out     *bufio.Writer
	early   []*profile.Rank // the first ranks, which a small job never writes
	seen, n int
	err     error
}

type spooled struct {
	Rank, Threads, Len int64
	Width, End         float64
}

// spooledFigures is the number of figures of an interval.
const spooledFigures = 5

func (s *spool) add(r *profile.Rank) {
	if s.seen++; s.seen <= profile.MaxSeries {
		s.early = append(s.early, &profile.Rank{Rank: r.Rank, Wall: r.Wall, OpenMP: &profile.OpenMP{Threads: r.OpenMP.Team().Threads}, Intervals: r.Intervals})
		return
	}
	for _, early := range s.early {
		s.write(early)
	}
	s.early = nil
	s.write(r)
}

func (s *spool) write(r *profile.Rank) {
	series, ok := profile.SeriesOf(r)
	if !ok || s.err != nil {
		return
	}
	if s.file == nil {
		if s.file, s.err = os.CreateTemp("", "goipm-*"); s.err != nil {
			return
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; close tries again
		s.out = bufio.NewWriter(s.file)
	}
	figures := make([]float32, 0, spooledFigures*len(series.List))
	for _, i := range series.List {
		figures = append(figures, float32(i.MPI()), float32(i.FileIO), float32(i.Parallel), float32(i.Useful), float32(i.Memory))
	}
	head := spooled{int64(series.Rank), int64(series.Threads), int64(len(series.List)), float64(series.Width), float64(series.End)}
	s.n, s.err = s.n+1, cmp.Or(binary.Write(s.out, binary.NativeEndian, head), binary.Write(s.out, binary.NativeEndian, figures))
}

// each visits the series in the order of their adding. All their time in MPI is OtherMPI.
func (s *spool) each(visit func(*profile.Series)) error {
	if s.err == nil && s.file != nil {
		s.err = cmp.Or(s.out.Flush(), s.read(visit))
	}
	if s.err != nil {
		return fmt.Errorf("a part of a large job needs a temporary file: %w; set TMPDIR to a folder with room", s.err)
	}
	return nil
}

func (s *spool) read(visit func(*profile.Series)) error {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	in, room := bufio.NewReader(s.file), make([]float32, spooledFigures*profile.MaxIntervals)
	var series profile.Series
	for range s.n {
		var head spooled
		if err := binary.Read(in, binary.NativeEndian, &head); err != nil {
			return err
		}
		figures := room[:spooledFigures*head.Len]
		if err := binary.Read(in, binary.NativeEndian, figures); err != nil {
			return err
		}
		series = profile.Series{
			Rank: int(head.Rank), Threads: int(head.Threads), Width: profile.Seconds(head.Width), End: profile.Seconds(head.End), List: series.List[:0],
		}
		for f := figures; len(f) > 0; f = f[spooledFigures:] {
			series.List = append(series.List, profile.Interval{
				OtherMPI: profile.Seconds(f[0]), FileIO: profile.Seconds(f[1]), Parallel: profile.Seconds(f[2]), Useful: profile.Seconds(f[3]), Memory: int64(f[4]),
			})
		}
		visit(&series)
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
	}
}
