package test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/test/harness"
)

// describeDevices gives a word for each device: its number, then a if it is allocated, and u if it is used or ? if it may be.
func describeDevices(gpus profile.GPUs) string {
	var words []string
	for _, device := range gpus.Devices {
		word := fmt.Sprint(device.Index)
		if strings.HasPrefix(device.ID, "MIG-") {
			word += "." + device.ID[11:12]
		}
		if device.Allocated {
			word += "a"
		}
		if device.Used {
			word += "u"
		} else if device.UseUnknown {
			word += "?"
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// awaitWatchersEnd checks that NVML was started once, and that the process that did so ends.
func (h nvidiaHost) awaitWatchersEnd() {
	h.t.Helper()
	starts := h.notes("starts")
	if len(starts) != 1 {
		h.t.Fatalf("NVML was started by the processes %v, want one", starts)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		status, err := os.ReadFile("/proc/" + starts[0] + "/stat")
		if err != nil || strings.Contains(string(status), ") Z") {
			return
		}
		if time.Now().After(deadline) {
			h.t.Fatalf("the watcher outlives the job: %s", status)
		}
	}
}

func TestNVMLCountsASharedDeviceOnceAndFindsTheIdleOne(t *testing.T) {
	host := newNvidiaHost(t).withNVML()
	host.mpi = harness.OpenMPI()
	run := host.run("watched 2 2", "SLURM_JOB_ID=7", "CUDA_VISIBLE_DEVICES=2,3", "FAULTS=long")
	host.awaitWatchersEnd()
	report := run.Report()
	var got struct {
		GPU struct {
			Devices []struct {
				Index               int
				Ranks               [][2]int // first and last
				Utilisation, Joules float64
				PeakMemory          int64 `json:"peak_memory"`
				TotalMemory         int64 `json:"total_memory"`
			}
		}
	}
	report.Decode(t, &got)
	if len(got.GPU.Devices) != 2 {
		t.Fatalf("got the devices %+v, want two", got.GPU.Devices)
	}
	shared, idle := got.GPU.Devices[0], got.GPU.Devices[1]
	// The peak is 4 GiB, or 3 if one rank was late.
	if shared.Index != 2 || !slices.Equal(shared.Ranks, [][2]int{{0, 1}}) || math.Abs(shared.Utilisation-0.6) > 0.1 ||
		shared.PeakMemory < 3<<30 || shared.PeakMemory > 4<<30 || shared.TotalMemory != 16<<30 ||
		math.Abs(shared.Joules/report.Wallclock-300) > 60 {
		t.Errorf("the shared device is %+v after %g s, want 60%% and 300 W", shared, report.Wallclock)
	}
	if idle.Index != 3 || len(idle.Ranks) != 0 || idle.Utilisation != 0 || math.Abs(idle.Joules/report.Wallclock-50) > 10 {
		t.Errorf("the idle device is %+v after %g s, want 0%% and 50 W", idle, report.Wallclock)
	}
	if !reportsFinding(report, "device_crowded") {
		t.Errorf("the ranks' crowding is not among %+v", report.Findings)
	}
}

func TestNVMLFindsADeviceThatAJobWithoutCUDAWasGiven(t *testing.T) {
	run := newNvidiaHost(t).withNVML().run("watched -1 -1", "PBS_JOBID=7", "CUDA_VISIBLE_DEVICES=GPU-a1", "FAULTS=long")
	if got := describeDevices(gpusByRank(t, run)[1]); got != "1a" {
		t.Errorf("rank 1 has the devices %q, want 1a", got)
	}
	if report := run.Report(); !reportsFinding(report, "device_unused") {
		t.Errorf("the unused device is not among %+v", report.Findings)
	}
}

func TestNVMLTellsWhichDevicesWereGivenAndUsed(t *testing.T) {
	const slurm = "SLURM_JOB_ID=7 "
	for _, c := range []struct{ name, gpus, variables, want string }{
		{"a workstation", "1 2", "", "1u"},
		{"a list ends at an invalid entry", "1 1", "CUDA_VISIBLE_DEVICES=3,1,-1,0", "1au 3a"},
		{"unlike devices have no certain order", "1 1", "CUDA_VISIBLE_DEVICES=0,1 FAULTS=mixed", "1u"},
		{"unless it is asked for", "1 1", "CUDA_VISIBLE_DEVICES=0,1 FAULTS=mixed CUDA_DEVICE_ORDER=PCI_BUS_ID", "0a 1au"},
		{"a cgroup", "2 2", slurm + "SLURM_GPUS_ON_NODE=2 CUDA_VISIBLE_DEVICES=0 FAULTS=cgroup", "2au 3a"},
		{"a step", "1 1", slurm + "SLURM_STEP_GPUS=1,2 CUDA_VISIBLE_DEVICES=1", "1au 2a"},
		{"MIG", "0 0", slurm + "CUDA_VISIBLE_DEVICES=MIG-a0010202-0405-0607-0809-0a0b0c0d0e0f FAULTS=mig", "0.2au"},
		{"the host's process IDs", "1 1", slurm + "CUDA_VISIBLE_DEVICES=1 FAULTS=other_pids", "1a?"},
		{"graphics", "1 1", slurm + "CUDA_VISIBLE_DEVICES=1 FAULTS=renders", "1au"},
		{"MIG without process IDs", "0 0", slurm + "CUDA_VISIBLE_DEVICES=MIG-a0010202 FAULTS=mig,hides_pids,long", "0.2a?"},
		{"no process IDs", "1 1", slurm + "CUDA_VISIBLE_DEVICES=1 FAULTS=hides_pids", "1a?"},
	} {
		t.Run(c.name, func(t *testing.T) {
			host := newNvidiaHost(t).withNVML()
			t.Parallel()
			gpus := gpusByRank(t, host.run("watched "+c.gpus, strings.Fields(c.variables)...))[0]
			// In so short a run, a device without a process may not have been watched for long enough to call it unused.
			for i := range gpus.Devices {
				gpus.Devices[i].UseUnknown = gpus.Devices[i].UseUnknown && gpus.Devices[i].PeakMemory > 0 && gpus.Devices[i].Allocated
			}
			gpus.Devices = slices.DeleteFunc(gpus.Devices, func(d profile.Device) bool { return !d.Allocated && !d.Used })
			if got := describeDevices(gpus); got != c.want {
				t.Errorf("rank 0 has the devices %q, want %q", got, c.want)
			}
		})
	}
}

// The program loads the driver after 2 s, and its GPU is 60% busy from then on.
func TestUtilisationIsOfTheWholeRunWhenCUDAStartsLate(t *testing.T) {
	rank := ranksOf(t, newNvidiaHost(t).withNVML().run("late 1 1", "FAULTS=long").Log())[0]
	i := slices.IndexFunc(rank.GPUs.Devices, func(d profile.Device) bool { return d.Used })
	if most := 0.6 * float64(1-2/rank.Wall); i < 0 || rank.GPUs.Devices[i].Utilisation > 1.2*most || rank.GPUs.Devices[i].Utilisation < 0.7*most {
		t.Errorf("got %+v after %g s, want a utilisation of nearly %g", rank.GPUs.Devices, rank.Wall, most)
	}
}

func TestNVMLWatchesTheOnlyRankOfAScriptThatStartsMPI(t *testing.T) {
	host := newNvidiaHost(t).withNVML()
	library := host.mpi.Build(t, "nvidia/program.c", "-I"+nvidiaKit(t)+"/include", "-shared", "-fPIC")
	script := fmt.Sprintf("from ctypes import *; CDLL(%q, RTLD_GLOBAL).main(3, (c_char_p * 4)(b'program', b'watched', b'1'))", library)
	run := harness.Bare(t, []string{harness.BuildFolder() + "/bin/goipm", "run", "--", "python3", "-c", script},
		host.variables("SLURM_JOB_ID=7", "CUDA_VISIBLE_DEVICES=1", "FAULTS=long", "IPM_STATEDIR="+t.TempDir())...)
	if devices := gpusByRank(t, run)[0].Devices; !slices.ContainsFunc(devices, func(d profile.Device) bool { return d.Index == 1 && d.Used }) {
		t.Errorf("got %+v, want GPU 1 in use\n%s", devices, run.Stderr)
	}
}

func TestWhatNVMLCannotTellIsNotMeasured(t *testing.T) {
	given := []string{"SLURM_JOB_ID=7", "CUDA_VISIBLE_DEVICES=1"}
	t.Run("calls fail", func(t *testing.T) {
		run := newNvidiaHost(t).withNVML().run("watched 1 1", append(given, "FAULTS=unsupported")...)
		want := []profile.Device{{ID: "GPU-a1010200-0405-0607-0809-0a0b0c0d0e0f", Name: "Imaginary GPU", Index: 1, Allocated: true, UseUnknown: true}}
		got := slices.DeleteFunc(gpusByRank(t, run)[0].Devices, func(d profile.Device) bool { return !d.Allocated })
		if fmt.Sprint(got) != fmt.Sprint(want) || reportsFinding(run.Report(), "device_unused") {
			t.Errorf("got %+v and the findings %+v, want %+v", got, run.Report().Findings, want)
		}
	})
	t.Run("it stops answering", func(t *testing.T) {
		devices := gpusByRank(t, newNvidiaHost(t).withNVML().run("stalled 1 1", append(given, "FAULTS=stalls")...))[0].Devices
		i := slices.IndexFunc(devices, func(d profile.Device) bool { return d.Allocated })
		if i < 0 || devices[i].TotalMemory == 0 || devices[i].Watched != 0 || devices[i].Utilisation != 0 || devices[i].Energy != 0 {
			t.Errorf("got %+v, want neither utilisation nor energy from half of the run", devices)
		}
	})
	t.Run("functions are missing", func(t *testing.T) {
		devices := gpusByRank(t, newNvidiaHost(t).withNVML("-DANCIENT").run("watched 1 1", append(given, "FAULTS=long")...))[0].Devices
		i := slices.IndexFunc(devices, func(d profile.Device) bool { return d.Allocated })
		if i < 0 || devices[i].PeakMemory < 3<<30 || devices[i].Watched == 0 || devices[i].Energy != 0 || !devices[i].UseUnknown {
			t.Errorf("got %+v, want memory and utilisation only", devices)
		}
	})
}

func TestNVMLsFailuresStayOutOfTheJob(t *testing.T) {
	for fault, warning := range map[string]string{"hangs": "NVML had not answered", "crashes": "the process that reads NVML has failed"} {
		t.Run(fault, func(t *testing.T) {
			host := newNvidiaHost(t).withNVML()
			// Only one rank, or the second might start a watcher in the place of the one that has crashed.
			command := host.mpi.Launch(1, host.program(), "unnoticed", "0")
			run := harness.Profiled(t, command, host.variables("FAULTS="+fault)...)
			warnings := strings.Join(run.Report().Warnings, "\n")
			// A watcher that is about to crash may still answer.
			if !strings.Contains(warnings, warning) && !strings.Contains(warnings, "NVML had not answered") {
				t.Errorf("want %q among the warnings:\n%s", warning, warnings)
			}
			host.awaitWatchersEnd()
		})
	}
}

func TestTheWatcherOfNVMLEndsWithAKilledJob(t *testing.T) {
	host := newNvidiaHost(t).withNVML()
	if run := host.run("killed 0 1"); run.Status == 0 {
		t.Fatal("the job was not killed")
	}
	host.awaitWatchersEnd()
}

func TestAJobWithoutAGPUNeverStartsNVML(t *testing.T) {
	for _, c := range []struct{ gpus, variables string }{
		{"-1 -1", "CUDA_VISIBLE_DEVICES=0"},
		{"-1 -1", "SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=NoDevFiles"},
		{"0 1", "SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=0,1 IPM_GPU=none"},
	} {
		// Had a watcher been started, it would still be waiting for NVML, and the report would say so.
		host := newNvidiaHost(t).withNVML()
		run := host.run("nothing "+c.gpus, append(strings.Fields(c.variables), "FAULTS=hangs")...)
		if warnings := strings.Join(run.Report().Warnings, "\n"); len(host.notes("starts")) > 0 || strings.Contains(warnings, "NVML") {
			t.Errorf("with %s NVML is started\n%s", c.variables, warnings)
		}
	}
}
