package backend

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// -run-pass and the options of a range reach only the passes that llc registers, which are those of code
// generation. A few of them print graphs to files. -passes= also reaches all of opt's, such as
// insert-gcov-profiling, which writes where the module's metadata says. So there a pass must be
// a machine pass, or one that -run-pass reaches too.

// pipelineWords are the adaptors of -passes=, and the passes that only compute or print an analysis.
var pipelineWords = wordSet(`module cgscc function loop loop-mssa machine-function repeat require invalidate print verify`)

// plainPass matches a name with parameters that cannot hold a path.
var plainPass = regexp.MustCompile(`^[\w-]+(<[\w;=-]*>)?$`)

// passWords splits a list of passes as llc does.
func passWords(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",()", r) })
}

// objectToPasses returns why a pass that option o of c names is not safe, or "". A pass that the user
// has named is trusted in any list or range, since a search for the pass at fault makes new ones.
func (b *build) objectToPasses(ctx context.Context, c Command, o Option) (objection string, byTrust bool, err error) {
	for _, pass := range passWords(o.Value) {
		safe := plainPass.MatchString(pass) && !namesAction(pass)
		if safe && o.Name == "passes" {
			if safe, err = b.isCodeGenPass(ctx, c.TargetOptions(), pass); err != nil {
				return "", false, err
			}
		}
		isOwn := func(t Option) bool { return t.ChoosesPasses() && slices.Contains(passWords(t.Value), pass) }
		switch {
		case safe:
		case slices.ContainsFunc(trusted(ctx), isOwn):
			byTrust = true
		case namesAction(pass):
			return fmt.Sprintf("the pass %s writes a file or opens a viewer", Quote(pass)), false, nil
		default:
			return fmt.Sprintf("%s is not one of this llc's code generation passes", Quote(pass)), false, nil
		}
	}
	return "", byTrust, nil
}

// isCodeGenPass reports whether a word of -passes= is a machine pass, or is known to -run-pass.
// llc is asked with an empty module.
func (b *build) isCodeGenPass(ctx context.Context, target Command, pass string) (bool, error) {
	name, parameters, _ := strings.Cut(pass, "<")
	if strings.Contains(parameters, "file") || strings.Contains(parameters, "path") {
		return false, nil
	}
	if pipelineWords[name] || passesByName[name] != nil {
		return true, nil
	}
	for _, o := range target {
		if objection, err := b.objectTo(ctx, o); objection != "" || err != nil {
			return false, err
		}
	}
	var tries []Option
	for _, spelling := range LookupPass(name).spellings() {
		tries = append(tries, NewOption("run-pass", spelling))
	}
	for _, try := range append(tries, NewOption("passes", "machine-function("+pass+")")) {
		known, err := inquire(ctx, b, job{args: target.With(try).Args(), lang: MIR}, func(e *exit) (bool, bool) {
			refusal := usageError(e.stderr)
			return e.ok() && refusal == "", e.ok() || refusal != ""
		})
		if known || err != nil {
			return known, err
		}
	}
	return false, nil
}
