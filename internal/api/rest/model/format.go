// Package model reads and writes what travels in REST requests and replies: paths, cells, scanners, filters and schemas.
package model

import (
	"slices"
	"strconv"
	"strings"
)

// Format is a media type.
type Format string

// The media types of HBase's REST interface.
const (
	Text         Format = "text/plain"
	XML          Format = "text/xml"
	JSON         Format = "application/json"
	Protobuf     Format = "application/x-protobuf"
	ProtobufIETF Format = "application/protobuf"
	Binary       Format = "application/octet-stream"
)

// FormatOf returns a Content-Type without its parameters.
func FormatOf(contentType string) Format {
	name, _, _ := strings.Cut(contentType, ";")
	return Format(strings.ToLower(strings.TrimSpace(name)))
}

// Negotiate returns the offered format that an Accept header likes best, or "" if it takes none.
// Among equals, a named type beats a wildcard, and then the earlier one wins.
func Negotiate(accept string, offered []Format) Format {
	if strings.TrimSpace(accept) == "" {
		return offered[0]
	}
	var best Format
	var bestQuality float64
	var bestWildcards int
	for item := range strings.SplitSeq(accept, ",") {
		wanted, q := string(FormatOf(item)), Quality(item)
		wildcards := strings.Count(wanted, "*")
		prefix, _, _ := strings.Cut(wanted, "*")
		i := slices.IndexFunc(offered, func(f Format) bool {
			return string(f) == wanted || wildcards > 0 && strings.HasPrefix(string(f), prefix)
		})
		if i >= 0 && (q > bestQuality || q == bestQuality && wildcards < bestWildcards) {
			best, bestQuality, bestWildcards = offered[i], q, wildcards
		}
	}
	return best
}

// Quality returns the weight of one item of an Accept or Accept-Encoding header.
func Quality(item string) float64 {
	for parameter := range strings.SplitSeq(item, ";") {
		if text, found := strings.CutPrefix(strings.TrimSpace(parameter), "q="); found {
			q, _ := strconv.ParseFloat(text, 64) // A weight that cannot be read accepts nothing.
			return q
		}
	}
	return 1
}
