package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/txtar"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/catalogue"
	"mirfuzz/internal/cause"
)

const (
	// shippedFile is the index that is built into mirfuzz.
	shippedFile = "internal/catalogue/index.jsonl"
	// variantsFile holds further tests of the entries, each in a folder that is named after its entry.
	variantsFile = "variants.txtar"
)

// A source is a test that the shipped index is made from.
type source struct {
	entry, file string
	text        []byte
	shelf       shelf
}

// readSources returns every entry's tests, and then the variants.
func readSources(dir string, entries []entry) ([]source, error) {
	// A witness has no "Same cause as" of its own.
	bugOf := map[string]string{}
	for _, e := range entries {
		bugOf[e.name] = cmp.Or(e.sameAs, bugOf[e.name], e.name)
	}
	var sources []source
	for _, e := range entries {
		text, err := os.ReadFile(filepath.Join(dir, e.path()))
		if err != nil {
			return nil, err
		}
		sources = append(sources, source{bugOf[e.name], e.path(), text, e.shelf})
	}
	variants, err := txtar.ParseFile(filepath.Join(dir, variantsFile))
	if err != nil {
		return nil, err
	}
	for _, f := range variants.Files {
		bug := bugOf[path.Dir(f.Name)]
		if bug == "" {
			return nil, fmt.Errorf("%s: %s is in no entry's folder", variantsFile, f.Name)
		}
		sources = append(sources, source{bug, variantsFile + "/" + f.Name, f.Data, live})
	}
	return sources, nil
}

// refresh writes the shipped index. It keeps the line of each test that has not changed, unless all is set.
func refresh(ctx context.Context, entries []entry, all bool) (catalogue.Index, error) {
	sources, err := readSources(root, entries)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(shippedFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	old, _ := catalogue.Parse(text) // what is damaged, as by a merge, is made again
	var index catalogue.Index
	llcs := map[shelf]*backend.LLC{}
	for _, s := range sources {
		digest := corpus.ID(string(s.text))
		if i := slices.IndexFunc(old, func(t *catalogue.Test) bool { return t.Digest == digest }); i >= 0 && !all {
			t := *old[i]
			t.Entry, t.File = s.entry, s.file
			index = append(index, &t)
			continue
		}
		if llcs[s.shelf] == nil {
			if llcs[s.shelf], err = s.shelf.llc(ctx); err != nil {
				return nil, fmt.Errorf("%s: %w", s.file, err)
			}
		}
		t, err := describe(ctx, llcs[s.shelf], s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.file, err)
		}
		index = append(index, t)
	}
	return index, renameio.WriteFile(shippedFile, index.Bytes(), 0o666)
}

// llc returns the one that the shelf's tests fail on.
func (s shelf) llc(ctx context.Context) (*backend.LLC, error) {
	if s == live {
		return backend.Find(ctx, strconv.Itoa(newest))
	}
	if spec := os.Getenv("LLC_ASSERTS"); spec != "" {
		return backend.Find(ctx, spec)
	}
	return nil, errors.New("set LLC_ASSERTS to an llc 19 with assertions")
}

// describe runs a test, and gives it its cause as a campaign would.
func describe(ctx context.Context, l *backend.LLC, s source) (*catalogue.Test, error) {
	c, err := parseCase(s.file, s.text)
	if err != nil {
		return nil, err
	}
	f, err := cause.Of(ctx, &check.Checker{LLC: l, Limits: limits}, c, "")
	if err != nil || f == nil {
		return nil, cmp.Or(err, fmt.Errorf("%v does not fail on it", l))
	}
	return &catalogue.Test{Entry: s.entry, File: s.file, Digest: corpus.ID(string(s.text)), Release: l.Major,
		Kind: f.Kind, Signature: f.Signature, Family: f.Family, Cause: f.Cause, Trait: f.Trait, FromIR: f.FromIR, Traits: *f.Traits}, nil
}
