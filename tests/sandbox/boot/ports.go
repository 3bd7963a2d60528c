package boot

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
)

// Ports come in blocks, from below the range that the system gives to outgoing
// connections: one of those could take a part's port before the part listens.
const (
	firstPort  = 10000
	blockSize  = 32
	blockCount = 512
)

// reserveAddresses returns loopback addresses on which nothing listens, and which no other sandbox picks until release.
func reserveAddresses(n int) (addresses []netip.AddrPort, release func(), err error) {
	for _, block := range rand.Perm(blockCount) {
		// Whoever listens on a block's first port has the block.
		first := firstPort + block*blockSize
		lock, err := listen(first)
		if err != nil {
			continue
		}
		if addresses := freeAddresses(first+1, blockSize-1); len(addresses) >= n {
			return addresses[:n], func() { lock.Close() }, nil
		}
		lock.Close()
	}
	return nil, nil, errors.New("found no free ports on loopback")
}

func freeAddresses(first, count int) (free []netip.AddrPort) {
	for port := first; port < first+count; port++ {
		if listener, err := listen(port); err == nil {
			free = append(free, loopback(port))
			listener.Close()
		}
	}
	return free
}

func listen(port int) (*net.TCPListener, error) {
	return net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(loopback(port)))
}

func loopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}
