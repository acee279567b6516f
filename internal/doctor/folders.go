package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"goipm/internal/atomicfile"
	"goipm/report/table"
	"goipm/runtime/config"
	"goipm/runtime/recovery"
)

// stateRoom is a generous figure for one rank with a few threads.
const stateRoom = 2 << 20

func tryWriting(folder string) error {
	file, err := atomicfile.Create(folder, 0o600)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write([]byte("trial")); err != nil {
		return err
	}
	return atomicfile.Cause(file.Close()) // NFS reports a full disk only now
}

func (e *examination) logFolder() {
	settings, _ := config.Read(os.Getenv)
	folder, _ := settings.LogPlace()
	if err := tryWriting(folder); err != nil {
		e.add(Problem, "make that folder, or set IPM_LOGDIR to one that you can write", "%s cannot be written: %v", folder, err)
	} else {
		e.add(Fine, "", "%s can be written", folder)
	}
}

// usable returns the folder or, if the library would have to make it, its nearest parent.
func usable(folder string, mustBePrivate bool) (string, error) {
	info, err := os.Lstat(folder)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(folder) != folder {
		return usable(filepath.Dir(folder), false)
	}
	if err == nil && mustBePrivate {
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() || info.Mode()&0o022 != 0 {
			return "", errors.New("it is not a folder that only you can write")
		}
	}
	return folder, tryWriting(folder)
}

func (e *examination) stateFolder() {
	const remedy = "set IPM_STATEDIR to a folder on node-local storage with room"
	folders := recovery.Folders(os.Getenv)
	for i, folder := range folders {
		existing, err := usable(folder, os.Getenv("IPM_STATEDIR") == "")
		if err != nil {
			grade := Note
			if i == len(folders)-1 {
				grade = Problem
			}
			e.add(grade, remedy, "%s cannot be used: %v", folder, err)
			continue
		}
		var system syscall.Statfs_t
		_ = syscall.Statfs(existing, &system)
		free := float64(system.Bavail) * float64(system.Bsize)
		switch kind := networkFileSystem(int64(system.Type)); { //nolint:unconvert // the type differs between systems
		case kind != "":
			e.add(Problem, remedy, "%s is on %s, where mapped files slow the job", folder, kind)
		case system.Blocks > 0 && free < 32*stateRoom:
			e.add(Note, remedy, "%s has %s free, and a rank takes up to %s", folder, table.Bytes(free).Text, table.Bytes(int64(stateRoom)).Text)
		default:
			e.add(Fine, "", "%s can be written", folder)
		}
		break
	}
	jobs, _ := recovery.Find(folders)
	if ended := len(slices.DeleteFunc(jobs, (*recovery.Job).Running)); ended > 0 {
		e.add(Note, "goipm recover --list shows them; they are removed after a week",
			"there is state of %s that wrote no log", table.Plural(ended, "job"))
	}
}

func networkFileSystem(magic int64) string {
	return map[int64]string{
		0x6969: "NFS", 0x0bd00bd0: "Lustre", 0x47504653: "GPFS", 0x19830326: "BeeGFS", 0x00c36400: "CephFS",
		0xff534d42: "CIFS", 0xfe534d42: "SMB", 0xaad7aaea: "PanFS",
	}[magic]
}
