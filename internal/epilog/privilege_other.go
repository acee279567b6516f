//go:build !linux

package epilog

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the epilog needs Linux")

func startConfined(*exec.Cmd) error { return errNotLinux }

func become(account) error { return errNotLinux }
