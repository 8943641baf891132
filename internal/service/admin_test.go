package service

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// documentedMethods returns the methods that the manual does not call refused, as "Service.Method".
func documentedMethods(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../docs/compatibility.md")
	if err != nil {
		t.Fatal(err)
	}
	documented, service := map[string]bool{}, ""
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "#") {
			service = strings.Trim(line, "# \r\n")
		}
		columns := strings.Split(line, " | ")
		if strings.HasSuffix(service, "Service") && strings.HasPrefix(line, "| `") && columns[1] != "refused" {
			for name := range strings.SplitSeq(columns[0], ",") {
				documented[service+"."+strings.Trim(name, "|` ")] = true
			}
		}
	}
	return documented
}

func TestManualListsEveryMethod(t *testing.T) {
	documented := documentedMethods(t)
	served := []string{"ClientService.Get", "ClientService.Mutate", "ClientService.Multi", "ClientService.Scan"}
	for service, entries := range methods {
		for name := range entries {
			served = append(served, service+"."+name)
		}
	}
	for _, name := range served {
		if !documented[name] {
			t.Errorf("%s is served, but the manual leaves it out or calls it refused", name)
		}
		delete(documented, name)
	}
	for _, name := range slices.Sorted(maps.Keys(documented)) {
		t.Errorf("%s is in the manual, but is not served", name)
	}
}
