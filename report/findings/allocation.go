package findings

import (
	"fmt"

	"goipm/internal/analysis/allocation"
	"goipm/internal/number"
)

// request is what the job was given, and its correction. use is nil outside a scheduler.
type request struct {
	use *allocation.Use
	allocation.Advice
}

func (r *run) requestOf() request {
	if use := allocation.Of(r.Summary); use != nil {
		return request{use, use.Advise()}
	}
	return request{}
}

// OfRequest reports whether the finding is about what the job asked its scheduler for. That costs the run itself no time.
func (f *Finding) OfRequest() bool { return f.Kind == "idle_cores" || f.Kind == "unused_memory" }

// ask opens the advice. No log shows what its job did afterwards.
func (q request) ask() string {
	text := fmt.Sprintf("If this run is all that the job does, ask %s for %s", allocation.Title(q.use.Scheduler), q.Request)
	if q.OfChunks() {
		text += ", divided among the chunks of a host"
	}
	return text
}

func idleCores(r *run) (Finding, losses) {
	q := r.request
	if q.Cores == 0 {
		return Finding{}, losses{}
	}
	given := number.Whole(q.use.Cores.Number)
	if q.use.Cores.Estimate {
		given = "at least " + given
	}
	f := Finding{
		Evidence: fmt.Sprintf("The job was given %s cores. It ran %s of %s, which kept %.1f busy.",
			given, number.Plural(len(r.Rows), "rank"), number.Plural(q.Threads, "thread"), q.use.CoresUsed.Number),
		Advice:  q.ask(),
		Summary: fmt.Sprintf("It was given %s cores and needs %s.", given, count(q.Cores)),
	}
	if q.Saved.Known {
		f.Advice += fmt.Sprintf(", which saves %s core hours a run.", number.Hours(q.Saved.Number))
	} else {
		f.Advice += fmt.Sprintf(". That frees %s core hours a run only where jobs may share a host: this one had its hosts whole.", number.Hours(q.Freed))
	}
	f.Advice += " Or start more ranks or threads. If the ranks were spread out for memory bandwidth, compare the runtimes."
	return f, losses{}
}

func unusedMemory(r *run) (Finding, losses) {
	q := r.request
	if q.Memory == 0 {
		return Finding{}, losses{}
	}
	given, used := size(q.use.Memory.Number), size(q.use.MemoryUsed.Number)
	return Finding{
		Evidence: fmt.Sprintf("The job was given %s on its fullest host, where the ranks' peaks add up to %s.", given, used),
		Advice:   q.ask() + ". That has a margin, but none for files in /dev/shm or for a larger input.",
		Summary:  fmt.Sprintf("It used %s of the %s that it was given on a host.", used, given),
	}, losses{}
}
