// Package seccomp finds out whether a system call would kill the process. A filter
// cannot be read without privileges, so a child that inherits it makes the call.
package seccomp
