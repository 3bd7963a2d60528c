package boot

import (
	"net"
	"net/netip"
)

// freeAddresses returns n distinct loopback addresses on which nothing listens.
func freeAddresses(n int) ([]netip.AddrPort, error) {
	addresses := make([]netip.AddrPort, n)
	for i := range addresses {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close() // only after the loop, or the kernel could offer a port twice
		if addresses[i], err = netip.ParseAddrPort(listener.Addr().String()); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}
