// Package verdict names the ways in which running a function through llc can end.
package verdict

// Kind is one verdict. Its text is what the commands print and store.
type Kind string

// The verdicts.
const (
	OK           Kind = "ok"           // at least one defined value was compared, and all agreed
	Crash        Kind = "crash"        // llc died of a signal
	Assertion    Kind = "assertion"    // an assertion, an UNREACHABLE or a sanitizer fired
	Fatal        Kind = "fatal"        // llc gave up with an error of its own
	Verifier     Kind = "verifier"     // the machine verifier rejected a pass's output
	Hang         Kind = "hang"         // llc ran past its time or memory limit
	Miscompile   Kind = "miscompile"   // the output does not refine the input
	Lint         Kind = "lint"         // the code breaks a rule that the verifier does not check
	Invalid      Kind = "invalid"      // llc rejects the input
	Inconclusive Kind = "inconclusive" // the oracle cannot judge, and says why
	Unchanged    Kind = "unchanged"    // a patched llc prints what its base does, so nothing was judged
)

// Failed reports whether k is a fault of llc's, as opposed to success, bad input or no answer.
func (k Kind) Failed() bool {
	switch k {
	case Crash, Assertion, Fatal, Verifier, Hang, Miscompile, Lint:
		return true
	}
	return false
}
