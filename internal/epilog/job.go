package epilog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// job is what the scheduler says of the job that ends. Any of the last three may be missing.
type job struct {
	id, element    string
	name, uid, gid string
}

func endingJob(arguments []string, getenv func(string) string, root bool) (job, error) {
	switch {
	case len(arguments) >= 2:
		return job{id: arguments[0], name: arguments[1]}, nil
	case getenv("LSB_JOBID") != "" && root:
		return job{}, errors.New("LSF gives a post-execution command the user's own variables, which root cannot trust; run it as the user")
	case getenv("LSB_JOBID") != "":
		return job{id: getenv("LSB_JOBID"), element: getenv("LSB_JOBINDEX"), uid: strconv.Itoa(os.Geteuid())}, nil
	case getenv("SLURM_JOB_ID") != "" && getenv("SLURM_JOB_UID") != "":
		return job{id: getenv("SLURM_JOB_ID"), name: getenv("SLURM_JOB_USER"), uid: getenv("SLURM_JOB_UID"), gid: getenv("SLURM_JOB_GID")}, nil
	case getenv("FLUX_JOB_ID") != "" && getenv("FLUX_JOB_USERID") != "":
		return job{id: getenv("FLUX_JOB_ID"), uid: getenv("FLUX_JOB_USERID")}, nil
	}
	return job{}, errors.New("no scheduler has named a job; by hand, give the job's ID and its user")
}

// account is who the worker becomes.
type account struct {
	Name     string
	UID, GID int
	Groups   []int
}

// account asks id(1) for what the scheduler has not said, since a static program knows only /etc/passwd.
func (j job) account(limit context.Context) (who account, err error) {
	ask := func(known, option string) string {
		if known != "" {
			return known
		}
		// Slurm's name for a user that it cannot look up is "nobody".
		id := exec.CommandContext(limit, "id", option, "--", cmp.Or(j.uid, j.name))
		id.WaitDelay = time.Second
		answer, _ := id.Output() // a node may not know its users, and Slurm says enough
		return strings.TrimSpace(string(answer))
	}
	number := func(text string) int {
		n, failure := strconv.ParseUint(text, 10, 32)
		if failure != nil || n == 1<<32-1 { // which the kernel takes for "no change"
			err = fmt.Errorf("this host does not know the user %s", strings.TrimSpace(j.name+" "+j.uid))
		}
		return int(n)
	}
	who = account{Name: ask(j.name, "-un"), UID: number(ask(j.uid, "-u")), GID: number(ask(j.gid, "-g"))}
	for group := range strings.FieldsSeq(ask("", "-G")) {
		who.Groups = append(who.Groups, number(group))
	}
	return who, err
}
