//go:build unix

package reaper

import "syscall"

const hasShell = true

// ownGroup lets the shell survive a kill of this process's group.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
