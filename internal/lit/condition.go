package lit

import (
	"regexp"
	"runtime"
	"strings"
)

// A truth is a value of three-valued logic, ordered so that "and" is min and "or" is max.
type truth int

const (
	no truth = iota - 1
	maybe
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// features says which of lit's features hold.
type features struct {
	assertions bool
	// guess asks for an answer to each, as %if does: this machine's system, every target, and nothing else.
	guess bool
}

func (f features) has(name string) truth {
	switch {
	case name == "true":
		return yes
	case name == "false":
		return no
	case name == "asserts":
		return truthOf(f.assertions)
	case f.guess:
		return truthOf(name == "system-"+runtime.GOOS || strings.HasSuffix(name, "-registered-target"))
	}
	return maybe
}

var conditionToken = regexp.MustCompile(`&&|\|\||(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+|\S`)

// maxCondition is the length of the longest condition that is evaluated. It bounds the recursion.
const maxCondition = 1 << 10

// evaluate returns the value of a condition in lit's syntax: features joined by !, &&, || and
// parentheses. That of a malformed one is maybe.
func (f features) evaluate(condition string) truth {
	if len(condition) > maxCondition {
		return maybe
	}
	e := evaluator{features: f, tokens: conditionToken.FindAllString(condition, -1)}
	if value := e.or(); !e.malformed && len(e.tokens) == 0 {
		return value
	}
	return maybe
}

type evaluator struct {
	features
	tokens    []string
	malformed bool
}

func (e *evaluator) accept(token string) bool {
	if len(e.tokens) == 0 || e.tokens[0] != token {
		return false
	}
	e.tokens = e.tokens[1:]
	return true
}

func (e *evaluator) or() truth {
	value := e.and()
	for e.accept("||") {
		value = max(value, e.and())
	}
	return value
}

func (e *evaluator) and() truth {
	value := e.not()
	for e.accept("&&") {
		value = min(value, e.not())
	}
	return value
}

func (e *evaluator) not() truth {
	switch {
	case e.accept("!"):
		return -e.not()
	case e.accept("("):
		value := e.or()
		e.malformed = e.malformed || !e.accept(")")
		return value
	case len(e.tokens) == 0 || strings.ContainsAny(e.tokens[0][:1], "&|)"):
		e.malformed = true
		return maybe
	}
	name := e.tokens[0]
	e.tokens = e.tokens[1:]
	return e.has(name)
}
