//go:build !unix

package reaper

import "syscall"

const hasShell = false

func ownGroup() *syscall.SysProcAttr { return nil }
