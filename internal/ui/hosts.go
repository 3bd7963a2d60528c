package ui

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Hosts are the names under which the page may be asked for. Any other could
// belong to a site that has pointed its name at this address, to read the page.
type Hosts struct {
	// Names come on top of localhost and the loopback addresses.
	Names []string
	// AnyAddress allows every IP address, for a server that listens beyond loopback.
	AnyAddress bool
}

func (h Hosts) allow(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil && (h.AnyAddress || address.IsLoopback()) {
		return true
	}
	same := func(name string) bool { return strings.EqualFold(name, host) }
	return same("localhost") || slices.ContainsFunc(h.Names, same)
}

// contentPolicy lets the page load nothing from elsewhere, and makes it an error to parse a string as HTML.
const contentPolicy = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func (h Hosts) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if host := (&url.URL{Host: request.Host}).Hostname(); !h.allow(host) {
			http.Error(w, fmt.Sprintf("The page is not served under the name %q. If that name is yours, start muster ui with --allow-host.", host), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}
