// Package testenv gives tests the programs and folders that they need from the machine.
//
// It imports nothing else of this module, so that every package's tests can use it.
// It installs nothing. A test that needs one release, $LLC_ASSERTS, $MIR_CASES or $LLVM_TESTS is
// skipped without it, and only the lack of any llc is a failure.
package testenv
