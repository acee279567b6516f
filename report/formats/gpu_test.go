package formats

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/compare"
	"goipm/report/load"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/scaling"
	"goipm/report/xmllog"
)

const oddKernel = `=cmd<script>alert("x")</script>` + "\x1b[2J"

// offloaded reads the log of 8 steps of 2 s. In each the ranks compute for 0.25 s and copy for 0.25 s, and their kernels take 0.5 and 1.5 s.
func offloaded(t *testing.T, options load.Options, change func(*profile.Rank)) *analysis.Report {
	t.Helper()
	ranks := profiletest.Offloading(2, 8, func(rank int) profiletest.GPUStep {
		return profiletest.GPUStep{Compute: 0.25, Copy: 0.25, Kernel: 0.5 + profile.Seconds(rank)}
	})
	log := xmllog.AppendHeader(nil, &ranks[0].Job)
	for _, r := range ranks {
		change(r)
		log = xmllog.AppendRank(log, r, false)
	}
	options.Stdin = bytes.NewReader(xmllog.AppendFooter(log, nil))
	r, err := load.Report([]string{load.Stdin}, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

type gpuDocument struct {
	GPU *struct {
		Devices []struct {
			Ranks       [][2]int
			Utilisation float64
		}
		Kernels []struct {
			Name    string
			Count   int
			Seconds float64
		}
		Copies []struct {
			Direction    string
			Count, Bytes int
		}
		Wait *float64 `json:"host_wait_seconds"`
		POP  map[string]*float64
	}
	Part struct {
		WholeRun []string `json:"whole_run"`
	}
}

func gpuOf(t *testing.T, r *analysis.Report, want map[string]float64) (d gpuDocument) {
	t.Helper()
	if err := json.Unmarshal([]byte(written(t, "json", r)), &d); err != nil || d.GPU == nil {
		t.Fatal("the JSON has no GPUs: ", err)
	}
	for key, number := range want {
		if got := d.GPU.POP[key]; got == nil || math.Abs(*got-number) > 1e-6 {
			t.Errorf("%s is %v, want %v", key, got, number)
		}
	}
	return d
}

func TestEveryFormatHasTheGPUsOfALog(t *testing.T) {
	r := offloaded(t, load.Options{}, func(r *profile.Rank) { r.GPUs.Kernels[0].Name = oddKernel })
	gpu := gpuOf(t, r, map[string]float64{"parallel": 0.5, "load_balance": 2.0 / 3, "communication": 6.0 / 7, "orchestration": 0.875, "offload": 1.0 / 6}).GPU
	if k, c := gpu.Kernels[0], gpu.Copies[0]; !strings.HasPrefix(k.Name, "=cmd<script>") || k.Count != 16 || k.Seconds != 16 ||
		c.Direction != "to_device" || c.Count != 16 || c.Bytes != 16<<20 || *gpu.Wait != 20 || gpu.Devices[1].Ranks[0] != [2]int{1, 1} {
		t.Errorf("the JSON has %+v", *gpu)
	}
	for format, want := range map[string][]string{
		"text": {"[compute] [GPU] [MPI] [ranks] # 2.00 14.00 0.00 1 # 2.00 6.00 8.00 0", "50% of its GPU time in kernels", "GPU load balance 0.67", "Offload efficiency", "2 of 2 used", "main app.c:5 -> step app.c:31"},
		"csv":  {"gpu_pop,,orchestration,multiplicative,0.875,", "pop,,offload,multiplicative,0.1666", "gpu_kernels,,\"'=cmd"},
		"html": {"GPU orchestration efficiency", "Offload efficiency", "Idle devices", "25.0% of GPU time", "prepare"},
	} {
		text := written(t, format, r)
		if strings.Contains(text, "\x1b") || format == "html" && strings.Contains(text, "<script>alert") {
			t.Errorf("%s has the kernel's name unescaped", format)
		}
		if format == "html" {
			text = words(text)
		}
		for _, want := range want {
			if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}

func TestCubeHasTheEfficienciesOfTheGPUs(t *testing.T) {
	text := render(t, "cube", false, profiletest.Offloading(2, 8, func(int) profiletest.GPUStep { return profiletest.GPUStep{Compute: 0.25, Copy: 0.25, Kernel: 0.5} })...)
	for _, want := range []string{`"pop_gpu_parallel" value="0.5000"`, `"pop_gpu_orchestration" value="0.7500"`, `"pop_additive_offload" value="0.2500"`} {
		if !strings.Contains(text, want) {
			t.Errorf("the file lacks %s", want)
		}
	}
}

// From 0.5 to 1.5 s rank 0's kernel runs for half of the time, and rank 1's throughout.
func TestAPartHasItsOwnEfficienciesOfTheGPUs(t *testing.T) {
	part, _ := load.Range(0.5, 1.5)
	r := offloaded(t, load.Options{Part: part}, func(*profile.Rank) {})
	d := gpuOf(t, r, map[string]float64{"parallel": 0.75, "load_balance": 0.75, "communication": 1, "orchestration": 1, "offload": 0})
	if !slices.Contains(d.Part.WholeRun, "gpu.kernels") || slices.Contains(d.Part.WholeRun, "gpu.pop") {
		t.Errorf("these are said to be of the whole run: %q", d.Part.WholeRun)
	}
	if len(r.Findings) != 1 || r.Findings[0].Kernel != "relax" || r.Findings[0].Severity != 0.25 {
		t.Errorf("the findings are %+v", r.Findings)
	}
}

func TestWithoutKernelsTheWaitsAreNotMeasured(t *testing.T) {
	r := offloaded(t, load.Options{}, profiletest.Untimed)
	if gpu := gpuOf(t, r, nil).GPU; gpu.Wait != nil || gpu.Kernels != nil || gpu.POP["parallel"] != nil || gpu.Devices[1].Utilisation != 0.75 {
		t.Errorf("the JSON has %+v", *gpu)
	}
	for _, text := range []string{written(t, "text", r), words(written(t, "html", r)), written(t, "csv", r)} {
		if !strings.Contains(text, "IPM_GPU=kernels") {
			t.Errorf("the remedy is missing from %.200q", text)
		}
	}
}

func TestWhatIsNotKnownOfADeviceIsNoNumber(t *testing.T) {
	r := offloaded(t, load.Options{}, func(r *profile.Rank) {
		if r.Rank == 0 {
			profiletest.Untimed(r)
			r.GPUs.Devices = append(r.GPUs.Devices, profile.Device{ID: "hidden", Index: 5, Allocated: true, UseUnknown: true})
		} else {
			r.GPUs.Devices[0].ID, r.GPUs.Devices[0].Index = "GPU-a1010200-0405", -1
		}
	})
	var d struct {
		GPU struct {
			Used *int `json:"devices_used"`
			Idle []struct{ Index, Seconds *float64 }
		}
	}
	text := written(t, "json", r)
	if err := json.Unmarshal([]byte(text), &d); err != nil || len(d.GPU.Idle) != 2 {
		t.Fatal(err, text)
	}
	if timed, untimed := d.GPU.Idle[0], d.GPU.Idle[1]; d.GPU.Used != nil || timed.Index != nil || *timed.Seconds != 2 || *untimed.Index != 0 || untimed.Seconds != nil {
		t.Errorf("got %+v", d.GPU)
	}
	if text := written(t, "text", r); !strings.Contains(text, "node0000 GPU-a1010200 ") {
		t.Errorf("the device is not named by its ID in %s", text)
	}
}

// Twice the devices each take as long for their kernels as before, in a run that is no shorter.
func TestStudiesOfSeveralRunsHaveTheGPUs(t *testing.T) {
	run := func(size int, kernel profile.Seconds) *analysis.Report {
		return analysis.Analyse(profiletest.Summarise(profiletest.Offloading(size, 10, func(int) profiletest.GPUStep {
			return profiletest.GPUStep{Compute: 1 - kernel, Kernel: kernel}
		})...), nil)
	}
	study, err := scaling.New([]scaling.Run{scaling.FromReport(run(2, 0.75)), scaling.FromReport(run(4, 0.75))}, scaling.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := study.Points[1].Metrics; got["gpu_parallel"].Number != 0.75 || got["offload"].Number != 0.25 || got["gpu_computation"].Number != 0.5 ||
		!strings.Contains(study.Verdict(), "GPU computation scaling falls the most") {
		t.Errorf("%s The metrics are %v", study.Verdict(), got)
	}
	c, err := compare.New([]*compare.Run{compare.FromReport(run(2, 0.75))}, []*compare.Run{compare.FromReport(run(2, 0.5))})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][2]float64{"gpu_parallel": {0.75, 0.5}, "offload": {0.25, 0.5}, "gpu_kernels": {7.5, 5}} {
		if i := slices.IndexFunc(c.Rows, func(row compare.Row) bool { return row.Name == name }); i < 0 || [2]float64{c.Rows[i].A.Number, c.Rows[i].B.Number} != want {
			t.Errorf("the comparison lacks %s with %v", name, want)
		}
	}
}
