package epilog

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// openTrusted opens one of the site's files. For root it must be one that no other user can have changed or put there.
func openTrusted(path string, flags int) (*os.File, error) {
	if os.Geteuid() != 0 {
		return os.OpenFile(path, flags|syscall.O_NONBLOCK, 0o600)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if path, err = trustedPath(path, false); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o600)
}

// trustedPath follows the links of an absolute path, from the top down, as long as all on the way is root's alone.
// A sticky folder such as /tmp protects what is root's in it, but not a name that is still free.
func trustedPath(path string, folder bool) (string, error) {
	var open bool
	if above := filepath.Dir(path); above != path {
		above, err := trustedPath(above, true)
		if err != nil {
			return "", err
		}
		info, err := os.Stat(above)
		if err != nil {
			return "", err
		}
		path, open = filepath.Join(above, filepath.Base(path)), othersWrite(info)
	}
	info, err := os.Lstat(path)
	switch {
	case open && !folder:
		return "", fmt.Errorf("other users than root can write in %s", filepath.Dir(path))
	case os.IsNotExist(err) && !folder:
		return path, nil
	case err != nil:
		return "", err
	case info.Sys().(*syscall.Stat_t).Uid != 0:
		return "", fmt.Errorf("%s is not root's", path)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if _, failure := os.Stat(path); err != nil || failure != nil { // which a loop of links ends in
			return "", fmt.Errorf("the link %s leads nowhere", path)
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		return trustedPath(filepath.Clean(target), folder)
	case othersWrite(info) && (!info.IsDir() || info.Mode()&fs.ModeSticky == 0):
		return "", fmt.Errorf("other users than root can change %s", path)
	}
	return path, nil
}

func othersWrite(info fs.FileInfo) bool { return info.Mode().Perm()&0o022 != 0 }
