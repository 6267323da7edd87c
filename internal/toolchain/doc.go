// Package toolchain gets an llc: it installs a packaged release, or builds one with assertions.
//
// Whatever a system package manager does not place itself goes to NAME/bin/llc under
// [backend.InstallDir], where the backend package finds it. A build keeps its source and objects
// in a folder of its own, so that running it again goes on where it stopped.
//
// Source packages come from apt only. Elsewhere a build needs a checkout of llvm-project.
package toolchain
