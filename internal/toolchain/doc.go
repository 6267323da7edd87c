// Package toolchain gets an llc: it installs a packaged release, or builds one.
//
// A [Build] compiles all of llc, with assertions. A [Quick] build compiles a few files, with a patch
// or for coverage, and takes the rest from an installed release's static libraries.
//
// An installed release and a plain full build go to NAME/bin/llc under [backend.InstallDir], where
// the backend package finds them. A patched or instrumented llc stays out of that folder, so that it
// never becomes the default. Source and objects are kept, so a build goes on where it stopped.
//
// Source packages come from apt only. Elsewhere a build needs a checkout of llvm-project.
package toolchain
