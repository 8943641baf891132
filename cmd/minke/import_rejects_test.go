package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestEarlierRejectsOutliveOnlyAFailedImport(t *testing.T) {
	const earlier = "an earlier bad line\n"
	for _, c := range []struct {
		written   string
		succeeded bool
		want      string
	}{{"", false, earlier}, {"", true, ""}, {"new\n", false, "new\n"}, {"new\n", true, "new\n"}} {
		name := filepath.Join(t.TempDir(), "rejects.csv")
		if err := os.WriteFile(name, []byte(earlier), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := openRejects(name, []string{name}); err == nil {
			t.Error("an input was taken for the rejects")
		}
		rejects, err := openRejects(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		if c.written != "" {
			_, err = rejects.Write([]byte(c.written))
		}
		err = errors.Join(err, rejects.close(c.succeeded))
		if got, readErr := os.ReadFile(name); errors.Join(err, readErr) != nil || string(got) != c.want {
			t.Errorf("%+v: got %q, %v, %v", c, got, err, readErr)
		}
	}
}
