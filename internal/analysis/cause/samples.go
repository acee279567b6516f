package cause

import (
	"slices"
	"strings"

	"goipm/report/hotspots"
	"goipm/report/profile"
)

// rank is the computing of one of the ranks that a summary has in detail.
type rank struct {
	*profile.RankDetail
	samples []sample
	sampled float64 // their seconds
	aside   float64 // the computing that they leave out
	// Stretches include the time in a GPU's runtime, which the host's samples must not be scaled up to fill.
	leastOnCPU float64
}

func (r *rank) work() float64 { return max(float64(r.Wall-r.MPI)-r.aside, 0) }

// sample is the samples of one stack.
type sample struct {
	frames     []profile.Source // the application's, innermost first
	stretch    *profile.ComputingStretches
	beforeSend bool
	deviceIdle bool
	parallel   bool // in a parallel region
	inIO       bool // in a library's code for files or for formatting
	nameless   bool // its routine's symbols were not read, so that frames has only callers
	seconds    float64
	squares    float64 // the sum of the square of each sample's seconds
}

func ranksOf(s *profile.Summary) []*rank {
	var ranks []*rank
	known := map[profile.SiteKey][]hotspots.Frame{}
	for _, detail := range s.Computings() {
		r := &rank{RankDetail: &detail}
		if row := s.Row(r.Rank); row != nil {
			r.aside = float64(row.GPUs.Runtime)
		}
		for _, stack := range r.Computing.Stacks {
			sites := r.Computing.Keys(stack.Sites)
			if hotspots.InWrapper(s, sites) {
				continue
			}
			one := sample{beforeSend: stack.BeforeSend, deviceIdle: stack.DeviceIdle, seconds: float64(stack.Time), squares: float64(stack.Time*stack.Time) / float64(stack.Count)}
			if stack.Stretch > 0 {
				one.stretch = &r.Computing.Stretches[stack.Stretch-1]
			}
			var frames []hotspots.Frame
			for _, site := range sites {
				if known[site] == nil {
					known[site] = hotspots.Frames(s, []profile.SiteKey{site})
				}
				frames = append(frames, known[site]...)
			}
			if one.read(frames) {
				r.samples, r.sampled = append(r.samples, one), r.sampled+one.seconds
			}
		}
		if r.aside > 0 {
			r.leastOnCPU = profile.Share(r.sampled, r.work())
		}
		ranks = append(ranks, r)
	}
	return ranks
}

// read reports false for the profiler's own time, and for that in a GPU's runtime, which spins while it waits.
func (s *sample) read(frames []hotspots.Frame) bool {
	for _, frame := range frames {
		name := frame.Function
		if name == "[goipm]" || inGPURuntime(frame.Object) {
			return false
		}
		if cut := outlinedAt(name); cut >= 0 || containsAny(frame.Object, "libgomp", "libomp", "libiomp") {
			if s.parallel = true; cut >= 0 {
				frame.Function = strings.TrimSuffix(name[:cut], "_") // gfortran's
			}
		}
		switch {
		case frame.Library:
			s.inIO = s.inIO || len(s.frames) == 0 && doesIO(&frame)
		case name == "["+frame.Object+"]":
			s.nameless = s.nameless || len(s.frames) == 0
		case frame.Function != "" && name != "_start":
			s.frames = append(s.frames, frame.Source)
		}
		if name == "main" {
			break
		}
	}
	return true
}

// outlinedAt returns where the suffix of a parallel region's function begins, or -1.
func outlinedAt(name string) int {
	return max(strings.Index(name, "._omp_fn."), strings.Index(name, ".omp_outlined"))
}

func doesIO(frame *hotspots.Frame) bool {
	return slices.Contains([]string{"read", "write", "pread", "pwrite", "pread64", "pwrite64", "fsync", "fdatasync"}, strings.TrimPrefix(strings.TrimPrefix(frame.Function, "__GI_"), "__libc_")) ||
		containsAny(frame.Object, "libhdf5", "libnetcdf", "libpnetcdf") ||
		containsAny(frame.Function, "MPI_File_", "printf", "scanf", "fwrite", "fread", "fputs", "fgets", "fflush", "_IO_", "basic_ostream", "basic_istream", "std::ostream", "std::istream",
			"std::num_put", "std::num_get", "_gfortran_st_", "_gfortran_transfer_", "for_write_", "for_read_")
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func (s *sample) has(function string) bool { return s.depth(function) >= 0 }

// depth returns the place of a function's innermost frame, or -1.
func (s *sample) depth(function string) int {
	for i := range s.frames {
		if s.frames[i].Function == function {
			return i
		}
	}
	return -1
}
