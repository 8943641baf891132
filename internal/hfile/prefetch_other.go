//go:build !amd64 && !arm64

package hfile

func prefetch([]byte) {}
