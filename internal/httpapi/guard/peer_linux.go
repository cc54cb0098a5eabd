package guard

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
)

var errNoSocket = errors.New("the caller has no open socket on this machine")

func checkUser(c net.Conn) error {
	uid, err := peerUID(c)
	if err != nil {
		return fmt.Errorf("sluice cannot tell which user is calling: %w", err)
	}
	return checkUID(uid, os.Geteuid())
}

func checkUID(caller, own int) error {
	if caller != own && caller != 0 {
		return fmt.Errorf("the caller is another user of this machine (uid %d, while sluice runs as uid %d)", caller, own)
	}
	return nil
}

// peerUID returns the user who opened the other end of c. It reads /proc, although
// netlink is faster, since uploads must also work on a kernel that has no inet_diag.
func peerUID(c net.Conn) (int, error) {
	if unix, ok := c.(*net.UnixConn); ok {
		return unixPeerUID(unix)
	}
	peer, errPeer := netip.ParseAddrPort(c.RemoteAddr().String())
	own, errOwn := netip.ParseAddrPort(c.LocalAddr().String())
	if errPeer != nil || errOwn != nil {
		return 0, fmt.Errorf("its connection is a %T", c)
	}
	// A client may reach an IPv4 address from an IPv6 socket, as Java does.
	for _, table := range []socketTable{{"/proc/net/tcp", 4}, {"/proc/net/tcp6", 16}} {
		rows, err := os.ReadFile(table.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a kernel may lack IPv6
			return 0, err
		}
		if uid, ok := table.find(string(rows), peer, own); ok {
			return uid, nil
		}
	}
	return 0, errNoSocket
}

func unixPeerUID(c *net.UnixConn) (int, error) {
	raw, err := c.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *syscall.Ucred
	errControl := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err := cmp.Or(errControl, err); err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

// socketTable is the kernel's list of the TCP sockets of one address family.
type socketTable struct {
	path        string
	addressSize int
}

// find returns the user of the open socket from local to remote.
func (t socketTable) find(rows string, local, remote netip.AddrPort) (uid int, ok bool) {
	const localColumn, remoteColumn, uidColumn, inodeColumn = 1, 2, 7, 9
	from, to := t.format(local), t.format(remote)
	for row := range strings.Lines(rows) {
		columns := strings.Fields(row)
		// A socket that has been closed has no inode, and is listed as root's whoever had it.
		if len(columns) > inodeColumn && columns[localColumn] == from && columns[remoteColumn] == to && columns[inodeColumn] != "0" {
			uid, err := strconv.Atoi(columns[uidColumn])
			return uid, err == nil
		}
	}
	return 0, false
}

// format writes an address as the table does, in 32-bit words of the machine's byte order.
// It returns "" for an address that the table cannot have.
func (t socketTable) format(address netip.AddrPort) string {
	ip := address.Addr().As16()
	if t.addressSize < len(ip) && !address.Addr().Unmap().Is4() {
		return ""
	}
	var text strings.Builder
	for at := len(ip) - t.addressSize; at < len(ip); at += 4 {
		fmt.Fprintf(&text, "%08X", binary.NativeEndian.Uint32(ip[at:]))
	}
	return fmt.Sprintf("%s:%04X", &text, address.Port())
}
