package fold

import "goipm/report/profile"

func changeGPUCalls(r *profile.Rank, change func(*profile.GPUCall)) {
	if r.GPUs != nil {
		gpus := *r.GPUs
		gpus.Calls, r.GPUs = changed(gpus.Calls, change), &gpus
	}
}
