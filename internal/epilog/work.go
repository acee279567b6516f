package epilog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/runtime/recovery"
)

// order is what the worker is told.
type order struct {
	Job, Element string
	User         account
	Folders      []string
}

// Work becomes the user that its orders name, for good, and then recovers the job's runs.
func Work(orders io.Reader, out io.Writer) error {
	var o order
	if err := json.NewDecoder(orders).Decode(&o); err != nil {
		return err
	}
	if o.User.UID == 0 || o.Job == "" {
		return nil // nothing is read as root, not even root's own
	}
	if err := become(o.User); err != nil {
		return fmt.Errorf("cannot become user %d from user %d: %w", o.User.UID, os.Geteuid(), err)
	}
	say := func(format string, values ...any) {
		_, _ = fmt.Fprintln(out, safetext.Line(fmt.Sprintf(format, values...))) // the logs matter more
	}
	jobs, problems := recovery.FindOf(o.Folders, o.Job, o.Element)
	for _, job := range jobs {
		result, err := recovery.Deliver(job)
		problems = append(problems, result.Problems...)
		switch {
		case errors.Is(err, recovery.ErrNoLogWanted):
		case err != nil:
			say("run %s: %v", job.Cookie, err)
		default:
			var ranks []int
			for _, file := range result.Saved {
				ranks = append(ranks, file.Rank())
			}
			place := cmp.Or(result.Log, result.Parts+", for the host that writes the log")
			say("recovered %s of %d into %s", profile.RanksOf(ranks...).Phrase(), job.Size, place)
		}
	}
	const shown = 10
	for _, problem := range problems[:min(len(problems), shown)] {
		say("left out %v", problem)
	}
	if len(problems) > shown {
		say("left out %d more", len(problems)-shown)
	}
	return nil
}
