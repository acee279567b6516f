package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

func exchangeWith(peer int, size int64, time profile.Seconds) profile.Entry {
	return profile.Entry{Call: "MPI_Sendrecv", Flow: profile.Sends, Peer: peer, Size: size, Count: 1024, Time: time}
}

// mirrorLog is a run of 10 s by two ranks on each of the hosts a and b. Each sends 1 GiB to the rank as far from the other end,
// in 4 s, unless entries says otherwise. The best order puts 0 with 3, and 1 with 2.
func mirrorLog(entries func(rank int) []profile.Entry, change func(*profile.Rank)) string {
	job := profiletest.Job(4)
	log := xmllog.AppendHeader(nil, &job)
	for rank := range 4 {
		r := profiletest.Rank(rank, 4, 10)
		r.Host = "aabb"[rank : rank+1]
		if entries == nil {
			profiletest.Record(r, exchangeWith(3-rank, 1<<20, 4))
		} else {
			profiletest.Record(r, entries(rank)...)
		}
		if change != nil {
			change(r)
		}
		if r.Rank >= 0 {
			log = xmllog.AppendRank(log, r, false)
		}
	}
	return string(xmllog.AppendFooter(log, nil))
}

func TestOrderWritesEachLaunchersFile(t *testing.T) {
	for flags, want := range map[string]string{
		"-f srun":                 "a\nb\nb\na\n",
		"-f srun --hosts x,x,y.z": "x\ny.z\ny.z\nx\n",
		"-f rankfile":             "rank 0=+n0 slot=0\nrank 1=+n1 slot=0\nrank 2=+n1 slot=1\nrank 3=+n0 slot=1\n",
		"-f rankfile --cores 4":   "rank 0=+n0 slot=0-3\nrank 1=+n1 slot=0-3\nrank 2=+n1 slot=4-7\nrank 3=+n0 slot=4-7\n",
		"-f rankfile --hosts x,y": "rank 0=x slot=0\nrank 1=y slot=0\nrank 2=y slot=1\nrank 3=x slot=1\n",
		"-f cray":                 "0,3\n1,2\n",
	} {
		got := commandLine(mirrorLog(nil, nil), strings.Fields("order - "+flags)...)
		if got.status != 0 || got.stdout != want || !strings.Contains(got.stderr, "4 GiB  100.0%") || !strings.Contains(got.stderr, "between hosts by 100%") {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
}

func TestOrderKeepsHostsOfUnequalSizes(t *testing.T) {
	// Ranks 1 to 3 talk among themselves, but rank 3 is alone on its host.
	log := mirrorLog(func(rank int) []profile.Entry {
		return []profile.Entry{exchangeWith(rank%3+1, 1<<(10+10*min(rank, 1)), 4)}
	},
		func(r *profile.Rank) { r.Host = "aaab"[r.Rank : r.Rank+1] })
	if got := commandLine(log, "order", "-f", "cray", "-"); got.stdout != "1,2,3\n0\n" {
		t.Errorf("got %+v", got)
	}
}

func TestANewOrderIsSuggestedOnlyWhereItPays(t *testing.T) {
	collective := profile.Entry{Call: "MPI_Allreduce", Flow: profile.Contributes, Peer: profile.NoPeer, Size: 1 << 30, Count: 100, Time: 2}
	each := func(entries func(rank int) []profile.Entry) string { return mirrorLog(entries, nil) }
	type list = []profile.Entry
	ends := func(change func(*profile.Rank)) string { // the two ranks that would share a host
		return mirrorLog(nil, func(r *profile.Rank) {
			if r.PeakMemory = 1 << 30; r.Rank%3 == 0 {
				change(r)
			}
		})
	}
	for want, log := range map[string]string{
		"16 GiB of memory on its fullest host, not 9 GiB": ends(func(r *profile.Rank) { r.PeakMemory = 8 << 30 }),
		"8 threads on its fullest host, not 5":            ends(func(r *profile.Rank) { r.OpenMP = &profile.OpenMP{Threads: 4} }),

		"ran on one host":       mirrorLog(nil, func(r *profile.Rank) { r.Host = "a" }),
		"each host has one":     mirrorLog(nil, func(r *profile.Rank) { r.Host = fmt.Sprint("n", r.Rank) }),
		"only in collectives":   each(func(int) list { return list{collective} }),
		"no point-to-point":     each(func(r int) list { return list{exchangeWith(r^1, 1<<20, 4)} }),
		"no better one":         each(func(r int) list { return list{exchangeWith((r+1)%4, 1<<20, 4)} }),
		"saves only 5.0%":       each(func(r int) list { return list{exchangeWith(3-r, 100_000, 2), exchangeWith(r^1, 95_000, 2)} }),
		"beside the 400 GiB in": each(func(r int) list { return list{exchangeWith(3-r, 1<<20, 4), collective} }),
		"take only 1.0%":        each(func(r int) list { return list{exchangeWith(3-r, 1<<20, 0.1)} }),
	} {
		got := commandLine(log, "order", "-f", "cray", "-")
		if _, why, _ := strings.Cut(got.stderr, "Keep the present order:"); got.status != 0 || !strings.Contains(why, want) ||
			strings.ReplaceAll(got.stdout, "\n", ",") != "0,1,2,3," {
			t.Errorf("%s: got %+v", want, got)
		}
		if forced := commandLine(log, "order", "-f", "cray", "--force", "-"); (forced.stdout == "0,3\n1,2\n") != strings.ContainsAny(want, "0123456789") {
			t.Errorf("%s, forced: got %+v", want, forced)
		}
		if report := commandLine(log, "parse", "-f", "json", "-"); report.status != 0 || strings.Contains(report.stdout, "Another order") {
			t.Errorf("%s: the report suggests an order: %s", want, report.stderr)
		}
	}
	for _, format := range []string{"html", "json"} {
		if got := commandLine(mirrorLog(nil, nil), "parse", "-f", format, "-o", "-", "-"); !strings.Contains(got.stdout, "between hosts by 100%, from 4 GiB to 0 B") {
			t.Errorf("the %s report suggests no order: %s", format, got.stderr)
		}
	}
}

func TestOrderRefusesWhatItCannotStandBy(t *testing.T) {
	whole := mirrorLog(nil, nil)
	onRank3 := func(change func(*profile.Rank)) string {
		return mirrorLog(nil, func(r *profile.Rank) {
			if r.Rank == 3 {
				change(r)
			}
		})
	}
	oneLarge := func(rank int) []profile.Entry {
		return []profile.Entry{exchangeWith(3-rank, 1<<20, 4), {Call: "MPI_Send", Flow: profile.Sends, Peer: profile.ManyPeers, Size: 1 << 30, Count: 1, Time: 1}}
	}
	for _, c := range []struct{ log, flags, want string }{
		{onRank3(func(r *profile.Rank) { r.Rank = -1 }), "-f cray", "lacks rank 3"},
		{onRank3(func(r *profile.Rank) { r.Entries = nil }), "-f cray", "no peers for rank 3; profile a run with IPM_LOG=full"},
		{onRank3(func(r *profile.Rank) { r.Entries[0].Peer = profile.ManyPeers }), "-f cray", "25.0% of the traffic"},
		{mirrorLog(oneLarge, nil), "-f cray", "50.0% of the traffic"},
		{onRank3(func(r *profile.Rank) { r.Host = "c*9,\x1b[2Jd" }), "-f srun", "name the hosts with --hosts"},
		{whole, "-f srun --hosts n[1-2]", "scontrol show hostnames"},
		{whole, "-f srun --hosts=", "is empty"},
		{whole, "-f srun --hosts x,y,z", "3 hosts, but the run had 2"},
		{whole, "-f cray --hosts x,y", "leave out --hosts"},
		{whole, "-f srun --cores 2", "leave out --cores"},
		{whole, "-f rankfile --cores 0", "such as 4"},
		{whole, "-f pbs", "srun, rankfile, cray"},
		{whole, "", "say with --format"},
	} {
		file := filepath.Join(t.TempDir(), "order")
		got := commandLine(c.log, append(strings.Fields("order - "+c.flags), "-o", file)...)
		if _, err := os.Stat(file); err == nil || got.status != 1 || !strings.Contains(got.stderr, c.want) || strings.Contains(got.stderr, "\x1b") {
			t.Errorf("%s: got %+v, want %q and no file", c.flags, got, c.want)
		}
	}
}

func TestIPMsSendsToNoRankAreNoTrafficToRank0(t *testing.T) {
	// As IPM 2.0.6 writes them: only the key tells MPI_PROC_NULL from rank 0.
	log := `<ipm_job_profile>`
	for rank := range 2 {
		log += fmt.Sprintf(`<task ipm_version="2.0.6" mpi_rank="%d" mpi_size="2"><host>n%[1]d</host><perf wtime="1" mtime="0.5"></perf><hash>
<hent key="0140010000000000000004003FFFFFFF" call="MPI_Send" bytes="1024" orank="0" region="0" count="1" tid="0" >0.1 0.1 0.1</hent>
<hent key="01400100000000000000100000000000" call="MPI_Send" bytes="4096" orank="0" region="0" count="1" tid="0" >0.1 0.1 0.1</hent>
</hash></task>`, rank)
	}
	got := commandLine(log+`</ipm_job_profile>`, "order", "-")
	if !strings.Contains(got.stdout, " 8 KiB\n") || !strings.Contains(got.stdout, " 4 KiB  50.0%") {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkOrderOf65536Ranks goes from the log to the file, for a shuffled 64 x 32 x 32 mesh with 26 neighbours and 64 ranks a host.
func BenchmarkOrderOf65536Ranks(b *testing.B) {
	const size = 64 * 32 * 32
	log, rankAt := filepath.Join(b.TempDir(), "mesh.ipm.xml"), rand.New(rand.NewPCG(1, 2)).Perm(size)
	cellOf := make([]int, size)
	for cell, rank := range rankAt {
		cellOf[rank] = cell
	}
	err := writeOutput(nil, log, nil, func(w io.Writer) error {
		job := profiletest.Job(size)
		_, _ = w.Write(xmllog.AppendHeader(nil, &job)) // a buffer keeps its error
		for rank, cell := range cellOf {
			var entries []profile.Entry
			for i := range 27 {
				if x, y, z := i%3-1, i/3%3-1, i/9-1; i != 13 {
					peer := rankAt[(cell+x)&63+(cell>>6+y)&31<<6+(cell>>11+z)&31<<11]
					entries = append(entries, exchangeWith(peer, 1<<(23-5*(x*x+y*y+z*z)), 0.1))
				}
			}
			r := profiletest.Rank(rank, size, 10)
			profiletest.Record(r, entries...)
			_, _ = w.Write(xmllog.AppendRank(nil, r, false))
		}
		_, err := w.Write(xmllog.AppendFooter(nil, nil))
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	before := cpuTime(b)
	var got outcome
	for b.Loop() {
		if got = commandLine("", "order", "-f", "cray", log); got.status != 0 || !strings.Contains(got.stderr, "Try the new order") {
			b.Fatal(got.stderr)
		}
	}
	b.Log(got.stderr)
	b.ReportMetric((cpuTime(b)-before).Seconds()/float64(b.N), "cpu-s/op")
	if took := b.Elapsed() / time.Duration(b.N); took > time.Minute {
		b.Errorf("it took %v, want under a minute", took)
	}
}
