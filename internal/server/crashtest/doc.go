// Package crashtest holds the tests that cut a real server's power, fail its disk and damage its files.
// See docs/reliability.md.
package crashtest
