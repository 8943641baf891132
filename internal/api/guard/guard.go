// Package guard keeps web pages away from the HTTP ports. A browser on the operator's machine can reach loopback,
// and would otherwise lend that reach to any site that it shows.
package guard

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard refuses requests that another site made, and those for a host name that a stranger's DNS could point here.
type Guard struct {
	// Hosts are this server's public names. Addresses, names without a dot and private names need not be listed.
	Hosts []string
}

// Wrap answers 403 in place of next to a request that is not allowed. It also stops browsers from running or embedding any reply.
func (g Guard) Wrap(next http.Handler) http.Handler {
	noSniffing, inert, sameOrigin := []string{"nosniff"}, []string{"sandbox; frame-ancestors 'none'"}, []string{"same-origin"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header["X-Content-Type-Options"], header["Content-Security-Policy"], header["Cross-Origin-Resource-Policy"] = noSniffing, inert, sameOrigin
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !g.knows(host):
			http.Error(w, fmt.Sprintf("Forbidden: %q is not a known name of this server. If it is one, start Minke with --allow-host.", host), http.StatusForbidden)
		case isCrossSite(r):
			http.Error(w, "Forbidden: a web page may not call Minke.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g Guard) knows(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	dot := strings.LastIndexByte(host, '.')
	switch host[dot+1:] {
	case host, "localhost", "local", "internal": // The public DNS has none of these.
		return true
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return slices.ContainsFunc(g.Hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

// isCrossSite covers reads too, unlike http.CrossOriginProtection: a GET can move a scanner, and its status tells whether a row exists.
func isCrossSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "none" && site != "same-origin" {
		return true
	}
	return isElsewhere(r.Header.Get("Origin"), r.Host) || isElsewhere(r.Header.Get("Referer"), r.Host)
}

func isElsewhere(page, host string) bool {
	if page == "" {
		return false
	}
	parsed, err := url.Parse(page)
	return err != nil || parsed.Host == "" || !strings.EqualFold(parsed.Host, host)
}
