package view

import (
	"cmp"
	"time"

	tab "goipm/internal/tabular"
	"goipm/report/profile"
)

func jobTables(v *View) []*tab.Table {
	return append([]*tab.Table{v.Job(), v.Warnings(), v.Commands()}, v.Part()...)
}

func (v *View) jobName() string { return cmp.Or(v.s.Job.ID, v.s.Job.Application()) }

// Job says what ran, where and when.
func (v *View) Job() *tab.Table {
	s, job := v.s, &v.s.Job
	date := func(t time.Time) tab.Cell {
		return tab.Text(t.UTC().Format(time.RFC3339)).Showing(t.Format("2006-01-02 15:04:05 MST")).If(!t.IsZero())
	}
	profiler := "goipm"
	if job.ByIPM() {
		profiler = "IPM"
	}
	t := tab.Record("job", "Job", v.jobName())
	t.Set("command", "Command", tab.Code, tab.Text(job.Command))
	t.Set("executable", "Executable", tab.Code, tab.Text(job.Executable))
	t.Set("start", "Started", tab.Words, date(job.Start))
	t.Set("end", "Ended", tab.Words, date(job.End))
	t.Set("user", "User", tab.Words, tab.Text(job.User))
	t.Set("account", "Account", tab.Words, tab.Text(job.Account))
	t.Set("id", "Job ID", tab.Words, tab.Text(job.ID))
	t.Set("machine", "Machine", tab.Words, tab.Text(job.Machine))
	t.Set("system", "System", tab.Words, tab.Text(job.System))
	if len(s.Rows) > 0 {
		t.Set("first_host", "First rank's host", tab.Words, tab.Text(s.Rows[0].Host))
	}
	t.Set("mpi_library", "MPI library", tab.Words, tab.Text(job.MPILibrary))
	t.Set("uses_mpi", "", tab.Words, tab.Flag(!job.NoMPI))
	t.Set("profiler", "Profiler", tab.Words, tab.Text(profiler).Showing(profiler+" "+job.Version))
	t.Set("profiler_version", "", tab.Words, tab.Text(job.Version))
	t.Set("", "Log", tab.Code, tab.Text(v.r.LogPath))
	t.Set("ranks", "", tab.Count, tab.Int(s.Size()))
	t.Set("ranks_present", "", tab.Count, tab.Int(len(s.Rows)))
	t.Set("hosts", "", tab.Count, tab.Int(s.Hosts()))
	t.Set("wallclock", "", tab.Seconds, tab.Float(v.runtime))
	t.Set("startup", "", tab.Seconds, v.startup())
	t.Set("complete", "", tab.Words, tab.Flag(s.Complete()))
	t.Set("log_writer", "", tab.Words, tab.Text(job.LogWriter))
	t.Set("bytes_exact", "", tab.Words, tab.Flag(!job.ByIPM()))
	t.Set("mpi_only", "", tab.Words, tab.Flag(v.r.POP.MPIOnly))
	t.Set("verdict", "", tab.Words, tab.Text(v.r.Verdict()))
	return t
}

// Commands lists what the ranks ran. People see it only if that was not the same on all.
func (v *View) Commands() *tab.Table {
	commands := &v.s.Commands
	differ := len(commands.List) > 1 || commands.Detail != profile.WholeCommands
	t := tab.Of("commands", titleIf(differ, "Commands"), commands.List)
	t.Label("command", titleIf(differ, "Command"), tab.Code, func(c profile.Command) tab.Cell {
		switch commands.Detail {
		case profile.OnlyPrograms:
			return tab.Text(c.Text + " ...")
		case profile.NoCommands:
			return tab.Text("(too many different programs to list)")
		default:
			return tab.Text(c.Text)
		}
	})
	t.Add("ranks", titleIf(differ, "Ranks"), tab.Words, func(c profile.Command) tab.Cell { return tab.Ranks(c.Ranks) })
	return t.Table
}

// Warnings lists what the reader must know before trusting the figures.
func (v *View) Warnings() *tab.Table {
	t := tab.Of("job", "", v.s.Notes())
	t.Named(func(string) string { return v.jobName() })
	t.Add("warning", "", tab.Words, tab.Text)
	return t.Table
}
