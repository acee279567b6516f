package scheduler_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"goipm/internal/scheduler"
	"goipm/report/profile"
)

const gib = 1 << 30

type files = map[string]string

// read has the variables apart by spaces; a + stands for a space within one.
func read(variables string, texts files) (*profile.Allocation, scheduler.Cgroup) {
	environment, root := map[string]string{}, fstest.MapFS{}
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		environment[name] = strings.ReplaceAll(value, "+", " ")
	}
	for name, text := range texts {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return scheduler.Process{Getenv: func(name string) string { return environment[name] }, Root: root, Host: "n2.cluster", First: true}.Read()
}

func TestEachSchedulersVariablesAreRead(t *testing.T) {
	type given = profile.Allocation
	const (
		slurm = "SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=3 SLURM_JOB_CPUS_PER_NODE=8(x2),4 "
		lsf   = "LSB_JOBID=7 LSB_DJOB_NUMPROC=6 LSB_MCPU_HOSTS=n1+4+n2+2+ "
		flux  = "FLUX_JOB_ID=ƒD2e73NP FLUX_JOB_NNODES=2 FLUX_JOB_SIZE=4 "
	)
	host := files{"proc/meminfo": "MemTotal:       67108864 kB\n", "sys/devices/system/cpu/cpu0/topology/thread_siblings_list": "0,64\n"}
	nodes := "n1.cluster\nn1.cluster\nn2.cluster\nn2.cluster\n"
	for name, c := range map[string]struct {
		variables string
		files     files
		want      given
	}{
		"the last of unlike hosts": {slurm + "SLURM_STEP_ID=0 SLURM_STEP_NUM_NODES=3 SLURM_NODEID=2 SLURM_CPUS_PER_TASK=2 SLURM_MEM_PER_CPU=1024 SLURM_GPUS_ON_NODE=1", nil,
			given{Scheduler: "slurm", Hosts: 3, Cores: 20, HostCores: 4, TaskCores: 2, Step: 1, Memory: 4 * gib, CoreMemory: gib, GPUs: 1}},
		"a step on one of them": {slurm + "SLURM_STEP_ID=1 SLURM_STEP_NUM_NODES=1 SLURM_NODEID=0 SLURM_CPUS_ON_NODE=1 SLURM_NNODES=1 SLURM_MEM_PER_NODE=2048", nil,
			given{Scheduler: "slurm", Hosts: 3, Cores: 20, Step: 2, Memory: 2 * gib}},
		"all memory and a time limit": {slurm + "SLURM_NODEID=0 SLURM_MEM_PER_NODE=0 SLURM_JOB_START_TIME=1700000000 SLURM_JOB_END_TIME=1700003600", host,
			given{Scheduler: "slurm", Hosts: 3, Cores: 20, HostCores: 8, Memory: 64 * gib, Installed: 64 * gib, CoreThreads: 2, Began: 1700000000, TimeLimit: 3600}},
		"one thread of each core": {slurm + "SLURM_NODEID=1 SLURM_THREADS_PER_CORE=1 SLURM_MEM_PER_CPU=1024", host,
			given{Scheduler: "slurm", Hosts: 3, Cores: 20, HostCores: 8, Memory: 4 * gib, CoreMemory: gib, Installed: 64 * gib, CoreThreads: 2, WholeCores: true}},
		"a host's later rank reads no file": {slurm + "SLURM_LOCALID=0 MPI_LOCALRANKID=1", host, given{Scheduler: "slurm", Hosts: 3, Cores: 20}},
		"salloc's shell":                    {slurm + "SLURM_JOB_NAME=interactive SLURM_STEP_ID=4294967290", nil, given{Scheduler: "slurm", Hosts: 3, Cores: 20, Interactive: true}},
		"heterogeneous":                     {slurm + "SLURM_HET_SIZE=2", nil, given{Scheduler: "slurm", Nested: true}},
		"nonsense":                          {"SLURM_JOB_ID=x SLURM_JOB_CPUS_PER_NODE=8(x SLURM_MEM_PER_NODE=-1 SLURM_CPUS_PER_TASK=99999999999999999999", nil, given{Scheduler: "slurm"}},
		"PBS": {"PBS_JOBID=7.server NCPUS=8 PBS_NODEFILE=/aux/7", files{"aux/7": nodes},
			given{Scheduler: "pbs", Hosts: 2, Cores: 16, HostCores: 8, Tasks: 4, AtLeast: true}},
		"PBS with ompthreads and a cgroup": {"PBS_JOBID=7.server NCPUS=1 PBS_NODEFILE=/aux/7", files{
			"aux/7": nodes, "proc/self/cgroup": "3:cpuset:/pbs_jobs.service/jobid/7.server\n", "sys/fs/cgroup/cpuset/pbs_jobs.service/jobid/7.server/cpuset.cpus": "0-3,8-11\n",
		}, given{Scheduler: "pbs", Hosts: 2, HostCores: 8, Tasks: 4}},
		"Torque, with two nodes on each host": {"PBS_JOBID=7.server PBS_NP=4 PBS_NUM_NODES=4 PBS_NUM_PPN=1 PBS_WALLTIME=1800 PBS_NODEFILE=/aux/7 PBS_ENVIRONMENT=PBS_INTERACTIVE",
			files{"aux/7": nodes}, given{Scheduler: "torque", Hosts: 2, Cores: 4, HostCores: 2, TimeLimit: 1800, Interactive: true}},
		"LSF":               {lsf + "LSB_JOBINDEX=3 OMP_NUM_THREADS=2,1", nil, given{Scheduler: "lsf", Element: 3, Hosts: 2, Cores: 6, HostCores: 2, TaskCores: 2}},
		"LSF with affinity": {lsf + "LSB_EFFECTIVE_RSRCREQ=span[ptile=4]+affinity[core(4)*1]", nil, given{Scheduler: "lsf", Hosts: 2, Cores: 24, HostCores: 8, TaskCores: 4, Tasks: 6}},
		"Flux":              {flux + "FLUX_URI=local:///run/flux/local FLUX_JOB_ID_PATH=/ƒD2e73NP", nil, given{Scheduler: "flux", Hosts: 2, Tasks: 4, Step: 1}},
		"flux batch":        {flux + "FLUX_URI=local:///tmp/flux-x/local-0", nil, given{Scheduler: "flux", Hosts: 2, Tasks: 4, Step: 1, Nested: true}},
		"Flux within LSF":   {lsf + flux, nil, given{Scheduler: "lsf", Hosts: 2, Cores: 6, HostCores: 2, Nested: true}},
	} {
		if got, _ := read(c.variables, c.files); *got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, *got, c.want)
		}
	}
	if got, _ := read("SLURM_CPUS_PER_TASK=4", host); got != nil {
		t.Errorf("outside a job: got %+v", got)
	}
}

func TestOnlyTheJobsOwnCgroupCounts(t *testing.T) {
	for own, job := range map[string]string{
		"/system.slice/slurmstepd.scope/job_7/step_0/user/task_0": "/system.slice/slurmstepd.scope/job_7",
		"/system.slice/slurmstepd.scope/s5K1/step_0/user/task_0":  "/system.slice/slurmstepd.scope/s5K1",
		"/slurm/uid_7/job_7/step_batch":                           "/slurm/uid_7/job_7",
		"/torque/7.server":                                        "/torque/7.server",
		"/lsf/cluster/job.7.800.999/tsk.7.801":                    "/lsf/cluster/job.7.800.999",
		"/slurm/uid_7/job_71":                                     "",
		"/docker/7abc":                                            "",
		"/user.slice/user-7.slice":                                "",
	} {
		at, memory, seconds := job, int64(2*gib), profile.Seconds(1.5)
		if job == "" {
			at, memory, seconds = own, 0, 0
		}
		for version, texts := range []files{
			{"proc/self/cgroup": "4:memory:" + own + "\n2:cpu,cpuacct:" + own + "\n0::/\n",
				"sys/fs/cgroup/memory" + at + "/memory.limit_in_bytes": "2147483648\n", "sys/fs/cgroup/cpuacct" + at + "/cpuacct.usage": "1500000000\n"},
			{"proc/self/cgroup": "0::" + own + "\n",
				"sys/fs/cgroup" + at + "/memory.max": "2147483648\n", "sys/fs/cgroup" + at + "/cpu.stat": "usage_usec 1500000\nuser_usec 1\n"},
		} {
			if got, group := read("SLURM_JOB_ID=7", texts); got.Memory != memory || group.CPUTime() != seconds {
				t.Errorf("%s in version %d: got %d bytes and %v s", own, version+1, got.Memory, group.CPUTime())
			}
			if got, _ := read("SLURM_JOB_ID=7 SLURM_MEM_PER_NODE=1024", texts); got.Memory != gib {
				t.Errorf("%s: the variable comes first, but got %d bytes", own, got.Memory)
			}
		}
	}
}
