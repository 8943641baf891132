//go:build amd64 || arm64

package hfile

// prefetch asks the processor to bring b into its cache, and does not wait for it.
//
//go:noescape
func prefetch(b []byte)
