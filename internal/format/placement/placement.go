// Package placement writes a placement of ranks on hosts as the file that a launcher takes.
// It also says which names of hosts a launcher would read as anything else.
package placement

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Placement says where each rank runs.
type Placement struct {
	Host  []int32 // of each rank, below Hosts
	Hosts int
	Names []string // of the hosts, each passed by CheckName; nil for a file that suits any
	Cores int      // of each rank
}

// Format is one launcher's file.
type Format struct {
	Name, About            string
	TakesNames, NeedsNames bool   // of the hosts
	Binds                  bool   // it has each rank's cores
	Use                    string // the command that takes it, with FILE and RANKS to fill in
	Write                  func(io.Writer, Placement) error
}

// Formats lists them all.
func Formats() []Format {
	return []Format{
		{Name: "srun", About: "each rank's host, for Slurm", TakesNames: true, NeedsNames: true, Write: hostfile,
			Use: "SLURM_HOSTFILE=FILE srun --distribution=arbitrary -n RANKS ..."},
		{Name: "rankfile", About: "each rank's host and cores, for Open MPI", TakesNames: true, Binds: true, Write: rankfile,
			Use: "mpirun --rankfile FILE -n RANKS ..."},
		{Name: "cray", About: "each host's ranks, for Cray MPICH", Write: rankOrder,
			Use: "MPICH_RANK_REORDER_METHOD=3 MPICH_RANK_REORDER_FILE=FILE srun --distribution=block -n RANKS ..."},
	}
}

// CheckName returns an error unless a launcher takes the name for one host. Slurm gives meanings to , * [ and #.
func CheckName(name string) error {
	const longest, allowed = 253, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	if name == "" || len(name) > longest || name[0] == '-' || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%.80q is not the name of one host", name)
	}
	return nil
}

func hostfile(w io.Writer, p Placement) error {
	for _, host := range p.Host {
		if _, err := fmt.Fprintln(w, p.Names[host]); err != nil {
			return err
		}
	}
	return nil
}

// rankfile gives the ranks of each host its cores in turn. Without names, hosts go by their place in the allocation.
func rankfile(w io.Writer, p Placement) error {
	used := make([]int, p.Hosts)
	for rank, host := range p.Host {
		cores := strconv.Itoa(used[host])
		if used[host] += p.Cores; p.Cores > 1 {
			cores += "-" + strconv.Itoa(used[host]-1)
		}
		name := fmt.Sprint("+n", host)
		if p.Names != nil {
			name = p.Names[host]
		}
		if _, err := fmt.Fprintf(w, "rank %d=%s slot=%s\n", rank, name, cores); err != nil {
			return err
		}
	}
	return nil
}

// rankOrder has a line for each host. Cray MPICH reads it as one list, with which it fills one host after another.
func rankOrder(w io.Writer, p Placement) error {
	ranks := make([][]string, p.Hosts)
	for rank, host := range p.Host {
		ranks[host] = append(ranks[host], strconv.Itoa(rank))
	}
	for _, line := range ranks {
		if _, err := fmt.Fprintln(w, strings.Join(line, ",")); err != nil {
			return err
		}
	}
	return nil
}
