package guard

import (
	"encoding/binary"
	"math"
	"net"
	"strconv"
	"syscall"
)

// These are the kernel's inet_diag_sockid, inet_diag_req_v2 and inet_diag_msg, the last
// two with their netlink headers. See sock_diag(7).
type (
	diagID struct {
		LocalPort, RemotePort [2]byte // in network order
		Local, Remote         [16]byte
		Interface             uint32
		Cookie                uint64
	}
	diagRequest struct {
		Header                 syscall.NlMsghdr
		Family, Protocol, _, _ uint8
		States                 uint32
		ID                     diagID
	}
	diagReply struct {
		Header            syscall.NlMsghdr
		_                 [4]uint8
		ID                diagID
		_, _, _, _, Inode uint32
	}
)

const sockDiagByFamily = 20

// peerInode returns the inode of the other end of c. It returns "" if that is not on this
// machine, or if the kernel has no inet_diag. It is called for every new connection, so it
// has the kernel look up that one socket. Reading /proc/net/tcp would take milliseconds.
func peerInode(c net.Conn) string {
	peer, isTCP := c.RemoteAddr().(*net.TCPAddr)
	own, _ := c.LocalAddr().(*net.TCPAddr)
	if !isTCP || own == nil {
		return ""
	}
	request := diagRequest{Family: syscall.AF_INET6, Protocol: syscall.IPPROTO_TCP, States: math.MaxUint32, ID: diagID{Cookie: math.MaxUint64}}
	request.Header = syscall.NlMsghdr{Len: uint32(binary.Size(request)), Type: sockDiagByFamily, Flags: syscall.NLM_F_REQUEST}
	// The kernel takes two IPv4 addresses in their IPv6 form too.
	copy(request.ID.Local[:], peer.IP.To16())
	copy(request.ID.Remote[:], own.IP.To16())
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], uint16(peer.Port))
	binary.BigEndian.PutUint16(request.ID.RemotePort[:], uint16(own.Port))
	reply, err := askKernel(request)
	if err != nil || reply.Header.Type != sockDiagByFamily || reply.ID.RemotePort != request.ID.RemotePort {
		return "" // there is no such socket, or only a listener on that port
	}
	return strconv.FormatUint(uint64(reply.Inode), 10)
}

func askKernel(request diagRequest) (reply diagReply, _ error) {
	fd, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, syscall.NETLINK_INET_DIAG)
	if err != nil {
		return reply, err
	}
	defer syscall.Close(fd)
	message, _ := binary.Append(nil, binary.NativeEndian, request) // it has a fixed size
	if _, err := syscall.Write(fd, message); err != nil {
		return reply, err
	}
	message = make([]byte, binary.Size(reply))
	if _, err := syscall.Read(fd, message); err != nil { // the kernel answers during the write
		return reply, err
	}
	_, err = binary.Decode(message, binary.NativeEndian, &reply)
	return reply, err
}
