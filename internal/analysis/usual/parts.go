package usual

import "goipm/report/profile"

// Figure is one quantity of a run, and its mean over the usual runs.
type Figure struct {
	Key, Title string
	Usual, Now profile.Value
}

// Known reports whether both sides were measured.
func (f Figure) Known() bool { return f.Usual.Known && f.Now.Known }

// Difference is the run's figure less the usual one.
func (f Figure) Difference() profile.Value {
	if !f.Now.Known {
		return f.Now
	} else if !f.Usual.Known {
		return f.Usual
	}
	return profile.Value{Number: f.Now.Number - f.Usual.Number, Known: true, Estimate: f.Now.Estimate || f.Usual.Estimate}
}

// grew is the difference, or 0 if it is not known.
func (f Figure) grew() float64 { return f.Difference().Number }

// figure takes the mean over the usual runs that have the quantity.
func figure(run *Run, usual []*Run, reason string, of func(*Run) float32) Figure {
	f := Figure{Usual: profile.NotMeasured(reason), Now: profile.NotMeasured(reason)}
	if of(run) != Absent {
		f.Now = profile.Measured(float64(of(run)))
	}
	var values profile.Stat
	for _, run := range usual {
		if x := of(run); x != Absent {
			values.Add(0, float64(x))
		}
	}
	if values.N > 0 {
		f.Usual = profile.Measured(values.Mean())
	}
	return f
}

func (f Figure) named(key, title string) Figure {
	f.Key, f.Title = key, title
	return f
}

// less returns what is left of f beside a part of it, or all of f if the part is not known.
func (f Figure) less(part Figure) Figure {
	if part.Known() {
		f.Usual.Number, f.Now.Number = f.Usual.Number-part.Usual.Number, f.Now.Number-part.Now.Number
	}
	return f
}

// paired withholds one side if the other is absent, since its time is then counted in another part.
func (f Figure) paired() Figure {
	if !f.Known() {
		f.Usual, f.Now = f.Difference(), f.Difference()
	}
	return f
}

func (f Figure) estimated() Figure {
	f.Usual.Estimate, f.Now.Estimate = f.Usual.Known, f.Now.Known
	return f
}

// Parts divides the time of the average rank into computing, waiting, transfer, MPI that is
// not divided into those two, file I/O and start-up. The parts that are known add up to the run's time.
func (j *Judgement) Parts() []Figure {
	of := func(reason string, of func(*Run) float32) Figure { return figure(j.Run, j.Usual, reason, of) }
	startup := of("the logs do not hold it", func(r *Run) float32 { return r.Startup }).paired()
	if startup.Known() { // a log that lacks it adds none to the usual time
		startup = of("", func(r *Run) float32 { return max(r.Startup, 0) })
	}
	work := of("", func(r *Run) float32 { return r.Work })
	files := of("the run, or the usual ones, recorded no file calls; any count as computing", func(r *Run) float32 { return r.FileIO }).paired()
	transfer := of("only complete tables of calls (IPM_LOG=full) divide the time in MPI", func(r *Run) float32 { return r.Transfer }).paired()
	// A rank that ends early waits for the rest in MPI_Finalize.
	mpi := Figure{Usual: profile.Measured(j.UsualTime()), Now: profile.Measured(j.Run.Time())}.less(startup).less(work)
	waiting, undivided := transfer, mpi
	if transfer.Known() {
		waiting, undivided = mpi.less(transfer), Figure{}
	}
	return []Figure{
		work.less(files).named("computing", "Computing"), waiting.estimated().named("waiting", "Waiting"), transfer.estimated().named("transfer", "Transfer"),
		undivided.named(Undivided, "MPI, undivided"), files.named("file_io", "File I/O"), startup.named("startup", "Start-up"),
	}
}

// PartKeys returns the keys of Parts.
func PartKeys() []string {
	return []string{"computing", "waiting", "transfer", Undivided, "file_io", "startup"}
}

// Undivided is the key of the part that is known only where waiting and transfer are not.
const Undivided = "mpi_undivided"

// Counts says how much the program did: its iterations, MPI calls and their bytes, and file calls and their bytes.
func (j *Judgement) Counts() []Figure {
	var figures []Figure
	for _, c := range counts() {
		figures = append(figures, figure(j.Run, j.Usual, "the logs do not hold it", c.of).named(c.key, c.title))
	}
	return figures
}

type count struct {
	key, title, noun string
	of               func(*Run) float32
}

// firstFileCount is where the counts of files begin.
const firstFileCount = 3

func counts() []count {
	return []count{
		{"iterations", "Iterations", "iterations", func(r *Run) float32 { return r.Iterations }},
		{"mpi_calls", "MPI calls, without polls", "MPI calls", func(r *Run) float32 { return r.Calls }},
		{"mpi_bytes", "Data in MPI calls", "bytes in MPI calls", func(r *Run) float32 { return r.Bytes }},
		{"file_bytes", "Data in file calls", "bytes read and written", func(r *Run) float32 { return r.FileBytes }},
		{"file_calls", "File calls", "file calls", func(r *Run) float32 { return r.FileCalls }},
	}
}
