#!/bin/sh
# The compiler launcher of "mirfuzz llvm build": compile.sh COMPILER FLAGS... -c SOURCE
#
# It halves the cost of the build in two ways, neither of which changes what llc does. Code that
# machine passes hardly run is not optimised, and files that use the IR share a precompiled header.
here=${0%/*}
for source; do :; done

# With MIRFUZZ_PRECOMPILE set, lend this file's flags to the two headers.
if [ -n "$MIRFUZZ_PRECOMPILE" ]; then
	(
		done=
		for arg; do
			shift
			[ "$arg" = -MD ] && done=1
			[ -z "$done" ] && set -- "$@" "$arg"
		done
		"$1" --version | grep -q clang && set -- "$@" -fpch-instantiate-templates
		"$@" -x c++-header "$here/hot.h" -o "$here/hot.h.gch"
		"$@" -O0 -x c++-header "$here/cold.h" -o "$here/cold.h.gch"
	)
	exec "$@"
fi

header=
case ${source##*/llvm/} in
lib/Target/*/AsmParser/* | lib/Target/*/Disassembler/* | lib/Transforms/* | lib/Passes/* | lib/Analysis/* | \
	lib/Frontend/* | lib/Bitcode/* | lib/Linker/* | lib/SandboxIR/* | lib/CodeGen/AsmPrinter/*)
	set -- "$@" -O0
	header=cold.h
	;;
lib/DebugInfo/* | lib/Object/* | lib/ObjectYAML/* | lib/ProfileData/* | lib/TextAPI/* | lib/Remarks/* | lib/MC/MCParser/*)
	set -- "$@" -O0
	;;
lib/CodeGen/* | lib/Target/* | lib/IR/*)
	header=hot.h
	;;
esac

# A file whose own names clash with the header's is compiled without it.
if [ -f "$here/$header.gch" ]; then
	case $1 in *clang*) deps= ;; *) deps=-fpch-deps ;; esac
	"$@" $deps -include "$here/$header" 2>/dev/null && exit
fi
exec "$@"
