package xmllog

import "goipm/report/profile"

// This file has IPM's own spelling of OpenMP. goipm's record needs no code.

func (w *writer) openMPModule(r *profile.Rank) {
	team := r.OpenMP.Team()
	w.open("module").text("name", "OMP").seconds("time", team.Wall).seconds("idletime", team.Idle).
		int("maxthreads", int64(max(team.Threads, 1))).content("module", "")
}

// regionOpenMPModule writes the line of one region.
func (w *writer) regionOpenMPModule(r *profile.Rank, region int) {
	wall, idle := r.OpenMPIn(region)
	w.open("module").text("name", "OMP").seconds("time", wall).seconds("idletime", idle).
		int("maxthreads", int64(max(r.OpenMP.Team().Threads, 1))).content("module", "")
}

// team keeps what a log of IPM says of the rank's threads.
func (t *ipmTask) team(r *profile.Rank) {
	const mostThreads = 1 << 16
	if !t.openMP && t.threads <= 1 || t.threads > mostThreads {
		return
	}
	r.LoggedTeam = profile.Team{Threads: max(t.threads, 1)}
	if t.openMPTime >= 0 && t.openMPTime <= r.Wall && t.openMPIdle >= 0 && t.openMPIdle <= r.Wall*profile.Seconds(r.LoggedTeam.Threads) {
		r.LoggedTeam.Wall, r.LoggedTeam.Parallel, r.LoggedTeam.Idle = t.openMPTime, t.openMPTime, t.openMPIdle
	}
}
