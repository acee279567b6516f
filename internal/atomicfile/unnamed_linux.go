package atomicfile

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed returns nil where a file without a name cannot be made, or could not be given one later.
func createUnnamed(folder string, perm fs.FileMode) *os.File {
	file, err := os.OpenFile(folder, os.O_RDWR|unix.O_TMPFILE, perm)
	if err != nil {
		return nil
	}
	// Before Linux 6.0, such a file escapes the umask on a file system without ACLs.
	if info, err := os.Stat(descriptorPath(file)); err != nil || info.Mode().Perm()&0o002 != 0 {
		_ = file.Close()
		return nil
	}
	return file
}

func linkUnnamed(file *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// descriptorPath goes by the thread, since /proc/self/fd is empty once the main thread has ended.
func descriptorPath(file *os.File) string {
	return "/proc/thread-self/fd/" + strconv.Itoa(int(file.Fd()))
}
