package view

import (
	"goipm/internal/analysis/allocation"
	tab "goipm/internal/tabular"
)

func allocationTables(v *View) []*tab.Table { return []*tab.Table{v.Allocation()} }

// Allocation sets what the scheduler gave the job beside what this run used.
func (v *View) Allocation() *tab.Table {
	t, use := tab.Record("allocation", "Given and used", v.jobName()), allocation.Of(v.s)
	scheduled := use != nil
	var advice allocation.Advice
	if scheduled {
		advice = use.Advise()
	} else {
		use = &allocation.Use{}
	}
	gpus := scheduled && use.HasGPUs()
	t.Set("scheduler", "Scheduler", tab.Words, tab.Text(use.Scheduler).Showing(allocation.Title(use.Scheduler)))
	t.Set("hosts", "Hosts given", tab.Count, tab.Value(use.Hosts))
	t.Set("hosts_used", "Hosts used", tab.Count, tab.Value(use.HostsUsed))
	t.Set("cores", "Cores given", tab.Count, tab.Value(use.Cores))
	t.Set("cores_used", "Cores kept busy", tab.Number, tab.Value(use.CoresUsed))
	t.Set("memory", "Memory given, fullest host", tab.Bytes, tab.Value(use.Memory))
	t.Set("memory_used", "Sum of peaks there", tab.Bytes, tab.Value(use.MemoryUsed))
	t.Set("gpus", "GPUs given", tab.Count, tab.Value(use.GPUs).If(gpus))
	t.Set("gpus_used", "GPUs used", tab.Count, tab.Value(use.GPUsUsed).If(gpus))
	t.Set("time_limit", "Time limit", tab.Seconds, tab.Value(use.TimeLimit))
	t.Set("time_used", "Time used by this run", tab.Seconds, tab.Float(use.Seconds()))
	t.Set("core_hours", "Core hours held", tab.Hours, tab.Value(use.CoreHours()))
	t.Set("step", "", tab.Words, tab.Flag(use.Step != ""))
	t.Set("suggestion", "Corrected request", tab.Code, tab.Text(advice.Request))
	t.Set("core_hours_saved", titleIf(advice.Cores > 0, "Core hours saved"), tab.Hours, tab.Value(advice.Saved))
	t.Set("not_judged", "", tab.Words, tab.Text(advice.Withheld))
	if advice.Withheld != "" && advice.Request == "" {
		t.Warnings = []string{"The request is not judged: " + advice.Withheld + "."}
	} else if advice.Withheld != "" {
		t.Warnings = []string{"The request for cores is not judged: " + advice.Withheld + "."}
	}
	return t.IfAsked(scheduled, "the log names no scheduler")
}
