package aarch64

import (
	"slices"
	"strings"

	"mirfuzz/target"
)

func vocabulary() *target.Vocabulary {
	const (
		general = "0 1 2 3 4 8 9 19 20 21 22 23"
		sets    = ", implicit-def $nzcv"
		code    = "oneof(0 | 1 | 2 | 3 | 4 | 5 | 8 | 9 | 10 | 11 | 12 | 13)"
		small   = "oneof(0 | 0 | 1 | 2 | 5)"
		adjust  = ", 0, implicit-def dead $sp, implicit $sp\n"
		down    = "ADJCALLSTACKDOWN 0" + adjust
		up      = "ADJCALLSTACKUP 0" + adjust
		bl      = "BL oneof(&callee | &callee | &other)" + call + ", implicit-def $sp"
	)
	// both returns each text for 32 and for 64 bits. "@" stands for the class's key, and "#" for its letter in an opcode.
	both := func(texts ...string) (all []string) {
		for _, text := range texts {
			all = append(all, strings.NewReplacer("@", "w", "#", "W", "BITS", "32").Replace(text), strings.NewReplacer("@", "x", "#", "X", "BITS", "64").Replace(text))
		}
		return all
	}
	kind := func(keys, numbers, bits, places string) target.Kind {
		key, letter := keys[:1], strings.ToUpper(keys[:1])
		return target.Kind{
			Keys: strings.Fields(keys), Regs: target.Each("$"+key+"#", numbers),
			Load:  "%d:" + key + " = LDR" + letter + "ui %p:xsp, " + places + " :: (load (s" + bits + "))",
			Store: "STR" + letter + "ui %a:" + key + ", %p:xsp, " + places + " :: (store (s" + bits + "))",
		}
	}
	return &target.Vocabulary{
		Kinds: []target.Kind{
			kind("x xsp", general, "64", "range(8, 31)"), kind("w wsp", general, "32", "range(64, 95)"),
			kind("d", "0 1 2 8 9 10", "64", "range(48, 63)"), kind("q", "0 1 2 3 16", "128", "range(32, 47)"),
		},
		Constants: append(both("%d:@ = MOViBITSimm oneof(0 | 1 | 2 | 5 | -1)", "%d:@ = MOViBITSimm oneof(1 | 7 | 305419896)", "%d:@ = COPY $@zr"),
			"%d:d = FMOVD0", "%d:q = MOVIv2d_ns oneof(0 | 15 | 255)"),
		Operations: append(both(
			"%d:@ = ADD#rr %a:@, %b:@", "%d:@ = SUB#rr %a:@, %b:@", "%d:@ = EOR#rr %a:@, %b:@", "%d:@ = AND#rr %a:@, %b:@",
			"%d:@ = SUBS#rr %a:@, %b:@"+sets, "%d:@ = ADDS#rr %a:@, %b:@"+sets,
			"%d:@sp = ADD#ri %a:@sp, oneof(1 | 2 | 5), 0", "%d:@ = SUBS#ri %a:@sp, oneof(1 | 2 | 5), 0"+sets,
			"%d:@ = MADD#rrr %a:@, %b:@, $@zr", "%d:@ = ADD#rs %a:@, %b:@, oneof(1 | 3)", "%d:@ = BFM#ri %d, %a:@, oneof(0 | 8), oneof(3 | 15)"),
			"%d:d = ADDv8i8 %a:d, %b:d", "%d:q = ADDv4i32 %a:q, %b:q", "%d:q = MLAv4i32 %d, %a:q, %b:q",
			"%d:d = FMOVXDr %a:x", "%d:x = FMOVDXr %a:d", "%d:q = DUPv4i32gpr %a:w", "%d:xsp = ADDXrx %a:xsp, %b:w, oneof(16 | 48)"),
		Addresses: []string{
			"%q:xsp = ADDXri %p:xsp, oneof(4 | 8 | 16), 0", "%q:xsp = SUBXri %p:xsp, oneof(8 | 16), 0", "%q:x = ADDXrr %p:x, %i:x",
			"%q:x = ADDXrs %p:x, %i:x, oneof(2 | 3)", "%q:xsp = ADDXrx %p:xsp, %i:w, oneof(16 | 18 | 51)",
		},
		Loads: append(both("%d:@ = LDR#ui %p:xsp, oneof(0 | 0 | 1 | 2) :: (load (sBITS))", "%d:@ = LDR#ui %p:xsp, 0 :: (load (sBITS))"),
			"%d:w = LDRBBui %p:xsp, oneof(0 | 3 | 4) :: (load (s8))", "%d:x = LDRSWui %p:xsp, range(0, 2) :: (load (s32))",
			"%d:d = LDRDui %p:xsp, range(0, 1) :: (load (s64))", "%d:q = LDRQui %p:xsp, range(0, 1) :: (load (s128))"),
		Stores: append(both("STR#ui %a:@, %p:xsp, oneof(0 | 0 | 1 | 2) :: (store (sBITS))", "STR#ui %a:@, %p:xsp, 0 :: (store (sBITS))"),
			"STRBBui %a:w, %p:xsp, oneof(0 | 3 | 4) :: (store (s8))", "STRWui $wzr, %p:xsp, range(0, 2) :: (store (s32))",
			"STRDui %a:d, %p:xsp, range(0, 1) :: (store (s64))", "STRQui %a:q, %p:xsp, range(0, 1) :: (store (s128))"),
		Compares: both("%t:@ = SUBS#rr %a:@, %b:@"+sets, "%t:@ = SUBS#ri %a:@sp, "+small+", 0"+sets, "%t:@ = SUBS#ri %a:@sp, 0, 0"+sets,
			"%d:@ = SUBS#rr %a:@, %b:@"+sets, "%t:@ = ANDS#rr %a:@, %b:@"+sets),
		Conditionals: append(both("%d:@ = CSEL#r %a:@, %b:@, "+code+useFlags, "%d:@ = CSINC#r $@zr, $@zr, "+code+useFlags),
			"%d:d = FCSELDrrr %a:d, %b:d, "+code+useFlags),
		Conversions: []string{
			"%d:w = COPY %a.sub_32:x", "%d:d = COPY %a.dsub:q", "%d:x = COPY %a:d", "%d:d = COPY %a:x",
			"%t:w = ORRWrs $wzr, %a:w, 0\n%d:x = SUBREG_TO_REG 0, %t, %subreg.sub_32",
			"%t1:x = IMPLICIT_DEF\n%t2:x = INSERT_SUBREG %t1, %a:w, %subreg.sub_32\n%d:x = SBFMXri %t2, 0, 31",
			"%e:x = SBFMXri %a:x, 0, 31\n%d:w = COPY %a.sub_32",
		},
		Calls: []string{
			down + bl + "\n" + up,
			down + "$x0 = COPY %a:x\n" + bl + ", implicit $x0, implicit-def $x0\n" + up + "%d:x = COPY $x0",
			down + "$w0 = COPY %a:w\n$x1 = COPY %b:x\n" + bl + ", implicit $w0, implicit $x1, implicit-def $w0\n" + up + "%d:w = COPY $w0",
			down + "$d0 = COPY %a:d\n" + bl + ", implicit $d0, implicit-def $q0\n" + up + "%d:q = COPY $q0",
			"ADJCALLSTACKDOWN 16" + adjust + "STRXui %a:x, $sp, 0 :: (store (s64) into stack)\nSTRXui %b:x, $sp, 1 :: (store (s64) into stack + 8)\n" +
				bl + "\nADJCALLSTACKUP 16" + adjust,
		},
		Stack: []string{
			"STRXui %a:x, %stack.0, 0 :: (store (s64) into %stack.0)", "%d:x = LDRXui %stack.0, 0 :: (load (s64) from %stack.0)",
			"STRDui %a:d, %stack.0, 0 :: (store (s64) into %stack.0)", "%d:d = LDRDui %stack.0, 0 :: (load (s64) from %stack.0)",
			"STRWui %a:w, %stack.0, 1 :: (store (s32) into %stack.0 + 4)", "%d:w = LDRWui %stack.0, 1 :: (load (s32) from %stack.0 + 4)",
			"%d:w = LDRWui %stack.0, 0 :: (load (s32) from %stack.0)",
		},
		Addressed: []string{
			"%t:xsp = ADDXri %stack.0, 0, 0\n" + down + "$x0 = COPY %t\n" + bl + ", implicit $x0\n" + up,
			"%t:xsp = ADDXri %stack.0, 0, 0\n%d:w = LDRWui %t, range(0, 1) :: (load (s32))",
			"%t:xsp = ADDXri %stack.0, 0, 0\nSTRWui %a:w, %t, range(0, 1) :: (store (s32))",
		},
		Branches: slices.Concat(slices.Repeat([]string{"Bcc " + code + ", %bb.0" + useFlags}, 8),
			both("CBZ# %a:@, %bb.0", "CBNZ# %a:@, %bb.0"), []string{"TBZW %a:w, oneof(0 | 3 | 31), %bb.0", "TBNZX %a:x, oneof(32 | 63), %bb.0"}),
		Returns:  append(both("$@0 = COPY %a:@\nRET_ReallyLR implicit $@0"), "RET_ReallyLR"),
		Count:    "%d:wsp = MOVi32imm range(2, 3)",
		Latch:    "%d:wsp = SUBSWri %d, 1, 0" + sets + "\nBcc 12, %bb.0" + useFlags,
		Counters: []string{"$w10", "$w11", "$w24", "$w25"},
		Scratch:  []string{"$x9", "$w9"},
	}
}
