// Package verify checks the data folder of a stopped node, and salvages the damaged files that an operator names.
package verify

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/hfile"
	"github.com/minkedb/minke/internal/node"
	"github.com/minkedb/minke/internal/region"
	"github.com/minkedb/minke/internal/schema"
	"github.com/minkedb/minke/internal/storage"
	"github.com/minkedb/minke/internal/wal"
)

// Kind is a kind of finding. docs/reliability.md says what to do about each.
type Kind string

// The first four are problems, and the others need no action.
const (
	Damaged    Kind = "damaged"
	Missing    Kind = "missing"
	Ahead      Kind = "ahead"
	Unreadable Kind = "unreadable"
	Unlisted   Kind = "unlisted"
	Foreign    Kind = "foreign"
)

// Problem reports whether a finding needs an operator.
func (k Kind) Problem() bool { return k != Unlisted && k != Foreign }

// Salvageable reports whether Salvage takes a file with such a finding.
func (k Kind) Salvageable() bool { return k.Problem() && k != Unreadable }

// Finding is something to know about one file.
type Finding struct {
	Kind         Kind
	File, Detail string
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s: %s", f.Kind, f.File, f.Detail) }

// Report is the result of Check.
type Report struct {
	Findings             []Finding
	LogFiles, StoreFiles int
}

// Check reads the catalog, the log and every store file, and changes nothing. Without a sound catalog it goes no further.
func Check(ctx context.Context, store storage.FS) (Report, error) {
	c, err := catalog.LoadFrom(store)
	if err != nil {
		return Report{Findings: []Finding{findingOf(catalog.LocalFolder, err)}}, nil
	}
	f, err := survey(c.State(), store)
	if err != nil {
		return Report{}, err
	}
	report := Report{StoreFiles: len(f.state.Files())}
	names := slices.Concat(f.Unlisted, f.Foreign, f.state.Files())
	for member := range f.state.Nodes() {
		for segment := range f.state.Segments(member.Name) {
			names, report.LogFiles = append(names, segment.Path), report.LogFiles+1
		}
	}
	slices.Sort(names)
	findings := make([]Finding, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			findings[i] = f.check(ctx, name)
			return ctx.Err()
		})
	}
	err = group.Wait()
	report.Findings = slices.DeleteFunc(findings, func(finding Finding) bool { return finding.Kind == "" })
	return report, err
}

// folder is a store, with what its catalog says about it.
type folder struct {
	node.Survey
	store storage.FS
	state *catalog.State
	uses  map[string][]use
}

// use is an entry for a store file in a table or a snapshot.
type use struct {
	schema.StoreFile
	owner  string
	family *schema.Family
}

func survey(state *catalog.State, store storage.FS) (f *folder, err error) {
	f = &folder{store: store, state: state, uses: map[string][]use{}}
	for table := range state.Tables() {
		f.addUses("table "+table.Schema.Name.String(), table.ID, table.Schema)
	}
	for snapshot := range state.Snapshots() {
		f.addUses("snapshot "+snapshot.Name, snapshot.ID, snapshot.Schema)
	}
	f.Survey, err = node.SurveyFolders(state, store, node.DataFolder, node.LogFolder)
	return f, err
}

func (f *folder) addUses(owner string, set uint64, table *schema.Table) {
	for r := range f.state.Regions(set) {
		for _, family := range table.Families {
			for _, entry := range r.Stores[family.ID].Files {
				entry.Range, _ = entry.Intersect(r.Info.Range)
				f.uses[entry.Path] = append(f.uses[entry.Path], use{entry, owner, family})
			}
		}
	}
}

func among(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// check returns the finding about a file, which has no Kind if the file is sound.
func (f *folder) check(ctx context.Context, name string) Finding {
	switch {
	case among(f.Missing, name):
		return Finding{Missing, name, "the catalog lists it" + f.users(name)}
	case among(f.Foreign, name):
		return Finding{Foreign, name, "it is not Minke's, and is left alone"}
	case among(f.Unlisted, name):
		if ahead, err := node.AheadOfCatalog(f.state, f.store, name); err != nil {
			return findingOf(name, err)
		} else if ahead {
			return Finding{Ahead, name, "it is newer than the catalog, which is an old copy or has lost its end"}
		}
		return Finding{Unlisted, name, "it is left over from interrupted work, and the node removes it"}
	}
	if err := f.read(ctx, name); err != nil {
		finding := findingOf(name, err)
		finding.Detail += f.users(name)
		return finding
	}
	return Finding{}
}

func (f *folder) read(ctx context.Context, name string) error {
	if f.state.Referenced(name) {
		info, err := hfile.VerifyIn(ctx, f.store, name, name)
		if uses := f.uses[name]; err == nil && len(uses) > 0 && uses[0].Size != info.Size {
			return fmt.Errorf("it is another file than the catalog's, with %d bytes and not %d", info.Size, uses[0].Size)
		}
		return err
	}
	segment := f.state.Segment(name)
	if segment == nil {
		return errors.New("the catalog does not list it")
	}
	_, err := segment.Read(f.store, func(_ uint64, record []byte) error {
		_, err := region.StampOf(record)
		return err
	})
	return err
}

func (f *folder) users(name string) string {
	var owners []string
	for _, u := range f.uses[name] {
		owners = append(owners, u.owner)
	}
	if len(owners) == 0 {
		return ""
	}
	return " (used by " + strings.Join(slices.Compact(owners), ", ") + ")"
}

func findingOf(name string, err error) Finding {
	if damage, ok := errors.AsType[*wal.CorruptError](err); ok {
		return Finding{Damaged, damage.File, fmt.Sprintf("at offset %d: %s", damage.Offset, damage.Cause)}
	}
	if damage, ok := errors.AsType[*hfile.CorruptError](err); ok {
		return Finding{Damaged, name, fmt.Sprintf("at offset %d: %s", damage.Offset, damage.Cause)}
	}
	return Finding{Unreadable, name, err.Error()}
}
