package runtime

import (
	"fmt"
	"os"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

func firstSet(getenv func(string) string, names ...string) string {
	for _, name := range names {
		if value := getenv(name); value != "" {
			return value
		}
	}
	return ""
}

// JobID returns the scheduler's ID of the job that a process runs in, or "".
func JobID(getenv func(string) string) string {
	return firstSet(getenv, "SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "COBALT_JOBID", "OAR_JOB_ID", "LOADL_STEP_ID", "JOB_ID")
}

// ArrayElement tells apart the elements of a job array under LSF and Grid Engine, which share one ID.
func ArrayElement(getenv func(string) string) string {
	return firstSet(getenv, "LSB_JOBINDEX", "SGE_TASK_ID")
}

// RecordedElement returns the ArrayElement of the process that left the state.
func RecordedElement(state *statefile.State) string {
	facts, _ := statefile.Latest[facts](state, factsNote)
	return facts.Element
}

// LauncherPlace returns what the launcher has told a process: rank 0 of 1 if it has told nothing.
func LauncherPlace(getenv func(string) string) (rank, size int) {
	// An MPI's own launcher may run under the scheduler's, whose numbers are then those of its daemons.
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"},
		{"FLUX_TASK_RANK", "FLUX_JOB_SIZE"}, {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
	} {
		rank, err := strconv.ParseInt(getenv(names[0]), 10, 32)
		size, _ := strconv.ParseInt(getenv(names[1]), 10, 32)
		if err == nil && rank >= 0 && rank < size {
			return int(rank), int(size)
		}
	}
	return 0, 1
}

// launch is a rank's place in its job before MPI can say.
type launch struct {
	Rank, Size int32
	Cookie     uint64
	Entered    uint64 // the tick at which MPI_Init was; 0 if the profiler had started earlier
}

func readLaunch(host Host, mpiFollows bool) launch {
	rank, size := LauncherPlace(host.Getenv)
	name := fmt.Sprint(size, " ", JobID(host.Getenv), " ")
	if own := firstSet(host.Getenv, "PMIX_NAMESPACE", "PALS_APID", "FLUX_JOB_ID", "SLURM_STEP_ID"); own != "" {
		name += own
	} else { // the ranks of one host then have only their parent in common
		name += fmt.Sprint(host.Hostname(), " ", os.Getppid())
	}
	l := launch{Rank: int32(rank), Size: int32(size), Cookie: xxhash.Sum64String(name)}
	if mpiFollows {
		l.Entered = host.Ticks()
	}
	return l
}

// StartingMPI reports whether a process is inside MPI_Init, or ended there.
func StartingMPI(header *event.Header) bool {
	return header.Flags&(event.FlagMPICalled|event.FlagMPI) == event.FlagMPICalled && header.Closed == 0
}

// PlaceByLauncher gives the copy of such a process's state the rank, size and cookie that MPI could not.
func PlaceByLauncher(state *statefile.State) {
	if header := state.Header; StartingMPI(header) {
		if facts, _ := statefile.Latest[facts](state, factsNote); facts.Launch.Size > 1 {
			header.Rank, header.Size, header.Cookie = facts.Launch.Rank, facts.Launch.Size, facts.Launch.Cookie
		}
	}
}

// LaunchCookie returns what the ranks of one launch have in common before MPI has started; 0 if nothing is known.
func LaunchCookie(state *statefile.State) uint64 {
	facts, _ := statefile.Latest[facts](state, factsNote)
	return facts.Launch.Cookie
}

// endInInit takes back the window of a rank that is StartingMPI: all its time up to the tick end was start-up.
func endInInit(state *statefile.State, rank *profile.Rank, end uint64) {
	since := func(tick uint64) profile.Seconds {
		return profile.Seconds(state.Seconds(float64(end - min(tick, end))))
	}
	rank.Job.NoMPI, rank.Wall, rank.Startup = false, 0, since(state.Header.Loaded.Ticks)
	rank.Start, rank.Job.Start = rank.End, rank.End
	rank.Regions, rank.Pending = []profile.Region{{Name: profile.NoRegion}}, []profile.Pending{{Call: "MPI_Init"}}
	if facts, _ := statefile.Latest[facts](state, factsNote); facts.Launch.Entered != 0 {
		rank.Pending[0].For = since(facts.Launch.Entered)
	}
}
