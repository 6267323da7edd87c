// Package suite reads a folder of MIR tests as lit would run them: which files there are, and which
// of their commands are expected to work. "mirfuzz check DIR" and "mirfuzz run --corpus" share it.
//
// It starts no shell, so a command that reads another program's output is left out. Of lit's
// conditions it knows "REQUIRES: asserts", and an XFAIL or UNSUPPORTED that always holds. It does
// not read lit.local.cfg.
package suite
