//go:build !linux || race

package rpc

import "golang.org/x/sys/unix"

// Only Linux has stable raw system calls, and the race detector needs to see the order that a socket gives.

func readUnannounced(fd int, dst []byte) (int, error)  { return unix.Read(fd, dst) }
func writeUnannounced(fd int, src []byte) (int, error) { return unix.Write(fd, src) }
