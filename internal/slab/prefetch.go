//go:build amd64 || arm64

package slab

// Prefetch asks the processor to bring b into its cache, and does not wait for it.
//
//go:noescape
func Prefetch(b []byte)
