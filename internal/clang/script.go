package clang

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/internal/paste"
)

var errNoCommand = errors.New(`it has no "clang" "-cc1" command, as the script that a crashing clang leaves does`)

func isNoScript(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoCommand)
}

// readScript reads a crash script. The user named the file at given, which is the script or its source.
func readScript(path, given string) (Job, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Job{}, err
	}
	text, err := paste.Decode(path, data)
	if err != nil {
		return Job{}, err
	}
	for line := range strings.Lines(text) {
		words := splitWords(line)
		if len(words) < 3 || strings.HasPrefix(words[0], "#") || words[1] != "-cc1" {
			continue
		}
		source := given
		if given == path {
			source = filepath.Join(filepath.Dir(path), filepath.Base(words[len(words)-1]))
			if _, err := os.Stat(source); err != nil {
				return Job{}, fmt.Errorf("%s: its source must be beside it: %w", path, err)
			}
		}
		job := jobOf(words[2 : len(words)-1])
		job.args = append(job.args, "-emit-llvm", "-o", "-", source)
		return job, nil
	}
	return Job{}, fmt.Errorf("%s: %w", path, errNoCommand)
}

var (
	word        = regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`)
	shellEscape = regexp.MustCompile(`\\(["\\$])`)
)

// splitWords splits a command as clang prints it.
func splitWords(line string) []string {
	words := word.FindAllString(line, -1)
	for i, w := range words {
		if len(w) > 1 && w[0] == '"' {
			words[i] = shellEscape.ReplaceAllString(w[1:len(w)-1], "$1")
		}
	}
	return words
}

// The options of clang -cc1 that only choose the language, the target or the code.
var (
	// withValue take the next word.
	withValue = strings.Fields(`-triple -aux-triple -target-cpu -tune-cpu -target-feature -target-abi -mrelocation-model -pic-level
		-mfloat-abi -mfpmath -mthread-model -meabi -mcode-model -mregparm -x -stack-protector -stack-protector-buffer-size
		-function-alignment -ftemplate-depth -fconstexpr-depth -fconstexpr-steps -fbracket-depth -fvisibility`)
	// plain stand alone or have "=value". Each "-fname" and "-mname" also has a form with "no-".
	plain = strings.Fields(`-O -O0 -O1 -O2 -O3 -Os -Oz -Og -Ofast -std -cl-std -w -pthread -pic-is-pie -static-define -discard-value-names
		-vectorize-loops -vectorize-slp -relaxed-aliasing -disable-red-zone -disable-O0-optnone -disable-llvm-passes -no-implicit-float
		-debug-info-kind -dwarf-version -debugger-tuning -exception-model
		-mframe-pointer -mconstructor-aliases -mcmodel -msoft-float -mstackrealign -mstack-alignment -mstack-probe-size -mfentry
		-mlong-double-64 -mlong-double-80 -mlong-double-128 -mabi -mreassociate -menable-no-infs -menable-no-nans -munwind-tables
		-mvscale-min -mvscale-max -mprefer-vector-width -msign-return-address -msign-return-address-key -mbranch-target-enforce
		-mspeculative-load-hardening -mcode-object-version -mtls-size -mms-bitfields
		-fmath-errno -ffp-contract -frounding-math -ffast-math -ffinite-math-only -fsigned-zeros -freciprocal-math -fapprox-func
		-funsafe-math-optimizations -fdenormal-fp-math -fdenormal-fp-math-f32 -ffp-exception-behavior -complex-range
		-funwind-tables -fexceptions -fcxx-exceptions -frtti -fgnuc-version -fgnu89-inline -fgnu-keywords -fdeprecated-macro
		-fms-extensions -fms-compatibility -fms-compatibility-version -fdelayed-template-parsing -fdeclspec -fblocks -fopenmp -fopenmp-simd
		-fsigned-char -fshort-enums -fwchar-type -fsigned-wchar -fchar8_t -fwrapv -fwrapv-pointer -ftrapv -fcommon -fbuiltin -ffreestanding
		-finline -finline-functions -funroll-loops -fjump-tables -fplt -fvisibility -fvisibility-inlines-hidden -fsemantic-interposition
		-fdelete-null-pointer-checks -fstrict-flex-arrays -fstrict-enums -ftrivial-auto-var-init -fzero-call-used-regs -fcf-protection
		-fstack-clash-protection -fpatchable-function-entry -fsanitize -fsanitize-recover -fsanitize-trap -fthreadsafe-statics
		-fsized-deallocation -faligned-allocation -fcoroutines -femulated-tls -ftls-model -fnative-half-type -fcuda-is-device
		-foptimize-sibling-calls -fenable-matrix`)
	// immaterial are prefixes of the options that say what to write, where to search or how to warn.
	immaterial = strings.Fields(`-emit- -S -W -I -internal- -resource-dir -isys -disable-free -clear-ast- -disable-llvm-verifier -main-file-name
		-fdebug-compilation-dir -fcoverage-compilation-dir -ferror-limit -fmessage-length -fcolor- -fdiagnostics- -faddrsig -fskip-odr-
		-fdwarf2-cfi-asm -dumpdir -mrelax-all -sys-header-deps -dependency-file -MT -pedantic`)
	// plainValue is no path and no response file.
	plainValue = regexp.MustCompile(`^[\w.,:+-]*$`)
)

// jobOf returns the job for the options of a -cc1 command.
func jobOf(words []string) Job {
	job, level := Job{args: []string{"-cc1"}}, "-O0"
	for i := 0; i < len(words); i++ {
		option, next := words[i], ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		name, value, _ := strings.Cut(option, "=")
		positive := strings.NewReplacer("-fno-", "-f", "-mno-", "-m").Replace(name)
		switch {
		case option == "-mllvm": // the backend checks these as it does a RUN line's
			if i++; strings.HasPrefix(next, "-") && !strings.HasPrefix(next, "-crash-diagnostics-dir") {
				job.LLCArgs = append(job.LLCArgs, next)
			}
		case (option == "-D" || option == "-U") && next != "":
			job.args = append(job.args, option+next)
			i++
		case len(option) > 2 && (option[:2] == "-D" || option[:2] == "-U"):
			job.args = append(job.args, option)
		case slices.Contains(withValue, option) && next != "" && plainValue.MatchString(next):
			job.args = append(job.args, option, next)
			job.LLCArgs = append(job.LLCArgs, llcOptions[option+" "+next]...)
			i++
		case llcOptions[option] != nil:
			job.LLCArgs = append(job.LLCArgs, llcOptions[option]...)
		case slices.Contains(plain, positive) && plainValue.MatchString(value) && !slices.Contains(withValue, option):
			if job.args = append(job.args, option); llcLevels[option] != "" {
				level = llcLevels[option]
			}
		case strings.HasPrefix(option, "-") && !slices.ContainsFunc(immaterial, func(p string) bool { return strings.HasPrefix(option, p) }):
			job.Ignored = append(job.Ignored, option)
		}
	}
	job.LLCArgs = append([]string{level}, job.LLCArgs...)
	return job
}

var llcLevels = map[string]string{
	"-O0": "-O0", "-O": "-O1", "-Og": "-O1", "-O1": "-O1", "-O2": "-O2", "-Os": "-O2", "-Oz": "-O2", "-O3": "-O3", "-Ofast": "-O3",
}

// llcOptions has the options of clang's backend that the IR does not record.
var llcOptions = map[string][]string{
	"-mrelocation-model pic":    {"-relocation-model=pic"},
	"-mrelocation-model static": {"-relocation-model=static"},
	"-mfloat-abi hard":          {"-float-abi=hard"},
	"-mfloat-abi soft":          {"-float-abi=soft"},
	"-emit-obj":                 {"-filetype=obj"},
	"-ffunction-sections":       {"-function-sections"},
	"-fdata-sections":           {"-data-sections"},
}
