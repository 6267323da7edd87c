package x86

import (
	"mirfuzz/target"
)

func vocabulary() *target.Vocabulary {
	const (
		sets   = ", " + setsFlags
		dead   = ", " + deadFlags
		code   = "oneof(2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 12 | 13 | 14 | 15), " + readsFlags
		near   = "%p:r64, 1, $noreg, oneof(0 | 0 | 0 | 4 | 8), $noreg"
		far    = "%p:r64, 1, $noreg, range(64, 800), $noreg"
		slot   = "%stack.0, 1, $noreg, 0, $noreg"
		half   = "%stack.0, 1, $noreg, 4, $noreg"
		adjust = ", 0, 0, implicit-def dead $rsp" + dead + ", implicit-def dead $ssp, implicit $rsp, implicit $ssp\n"
		down   = "ADJCALLSTACKDOWN64 0" + adjust
		call   = "CALL64pcrel32 oneof(&callee | &callee | &other), csr_64, implicit $rsp, implicit $ssp, implicit-def $rsp, implicit-def $ssp"
		after  = ", 0, implicit-def dead $rsp" + dead + ", implicit-def dead $ssp, implicit $rsp, implicit $ssp\n"
		up     = "ADJCALLSTACKUP64 0" + after
	)
	both := func(texts ...string) (all []string) {
		for _, text := range texts {
			all = append(all, target.Each(text, "32 64")...)
		}
		return all
	}
	kind := func(bits int, keys ...string) target.Kind {
		return target.Kind{
			Keys: keys, Regs: gprNames([]int{0, 7, 6, 2, 1, 8, 3, 12, 13, 14}, bits/8),
			Load:  ofBits("%d:r# = MOV#rm "+far+" :: (load (s#), align 1)", bits),
			Store: ofBits("MOV#mr "+far+", %a:r# :: (store (s#), align 1)", bits),
		}
	}
	return &target.Vocabulary{
		Kinds: []target.Kind{kind(64, "r64", "i64"), kind(32, "r32"), kind(16, "r16"), kind(8, "r8"), {Keys: []string{"r128"}, Regs: target.Each("$xmm#", "0 1 2 3")}},
		Constants: []string{
			"%d:r32 = MOV32ri oneof(1 | 2 | 5 | -1)", "%d:r32 = MOV32r0 " + deadFlags, "%d:r64 = MOV64ri32 oneof(1 | 2 | 5 | -1)",
			"%d:r64 = MOV64ri oneof(1311768467463790320 | 4294967296)", "%d:r8 = MOV8ri oneof(1 | 5)",
		},
		Operations: append(both(
			"%d:r# = ADD#rr %d, %a:r#"+sets, "%d:r# = ADD#rr %d, %a:r#"+dead, "%d:r# = SUB#rr %d, %a:r#"+sets, "%d:r# = XOR#rr %d, %a:r#"+dead,
			"%d:r# = AND#rr %d, %a:r#"+sets, "%d:r# = IMUL#rr %d, %a:r#"+dead, "%d:r# = SHL#ri %d, oneof(1 | 2 | 3 | 7)"+dead,
			"%d:r# = INC#r %d"+dead, "%d:r# = NOT#r %d", "%d:r# = NEG#r %d"+sets),
			"%d:r32 = ADD32ri %d, oneof(1 | 2 | 200)"+dead, "%d:r64 = ADD64ri32 %d, oneof(1 | 2 | 200)"+dead, "%d:r32 = SUB32ri %d, oneof(1 | 2 | 5)"+sets,
			"%d:r16 = ADD16rr %d, %a:r16"+dead, "%d:r8 = ADD8rr %d, %a:r8"+dead, "%d:r32 = MOVZX32rr8 %a:r8", "%d:r32 = MOVSX32rr16 %a:r16", "%d:r64 = MOVSX64rr32 %a:r32",
			"%d:r64 = LEA64r %a:r64, oneof(1 | 4), %b:i64, oneof(0 | 1), $noreg", "%d:r32 = LEA64_32r %a:r64, 1, $noreg, oneof(1 | 2), $noreg",
			"$cl = COPY %c:r8\n%d:r32 = SHL32rCL %d"+dead+", implicit $cl"),
		Addresses: []string{
			"%q:r64 = LEA64r %p:r64, 1, $noreg, oneof(4 | 8 | -8), $noreg", "%q:r64 = LEA64r %p:r64, oneof(1 | 4), %i:i64, oneof(0 | 8), $noreg",
		},
		Loads: append(both("%d:r# = MOV#rm "+near+" :: (load (s#))", "%d:r# = MOV#rm %p:r64, 1, $noreg, 0, $noreg :: (load (s#))",
			"%d:r# = ADD#rm %d, "+near+dead+" :: (load (s#))"), "%d:r32 = MOVZX32rm8 "+near+" :: (load (s8))", "%d:r8 = MOV8rm "+near+" :: (load (s8))"),
		Stores: append(both("MOV#mr "+near+", %a:r# :: (store (s#))", "MOV#mr %p:r64, 1, $noreg, 0, $noreg, %a:r# :: (store (s#))"),
			"MOV32mi "+near+", oneof(0 | 1) :: (store (s32))", "MOV8mr "+near+", %a:r8 :: (store (s8))",
			"ADD32mr "+near+", %a:r32"+dead+" :: (store (s32)), (load (s32))"),
		Compares: append(both("CMP#rr %a:r#, %b:r#"+sets, "TEST#rr %a:r#, %a"+sets, "%t:r# = SUB#rr %t, %a:r#"+sets),
			"CMP32ri %a:r32, oneof(0 | 1 | 2 | 5)"+sets, "CMP64ri32 %a:r64, oneof(0 | 1 | 2 | 5)"+sets, "TEST8rr %a:r8, %a"+sets),
		Conditionals: append(both("%d:r# = CMOV#rr %d, %a:r#, "+code, "%d:r# = CMOV#rr %d, %a:r#, "+code),
			"%d:r8 = SETCCr "+code, "%t:r8 = SETCCr "+code+"\n%d:r32 = MOVZX32rr8 %t", "%d:r32 = ADC32rr %d, %a:r32"+dead+", "+readsFlags),
		Conversions: []string{
			"%d:r32 = COPY %a.sub_32bit:r64", "%d:r8 = COPY %a.sub_8bit:r32", "%d:r16 = COPY %a.sub_16bit:r32",
			"%t:r32 = MOV32rr %a:r32\n%d:r64 = SUBREG_TO_REG 0, %t, %subreg.sub_32bit",
			"%t1:r64 = IMPLICIT_DEF\n%t2:r64 = INSERT_SUBREG %t1, %a:r32, %subreg.sub_32bit\n%d:r32 = LEA64_32r %t2, 1, $noreg, oneof(1 | 2), $noreg",
		},
		Calls: []string{
			down + call + "\n" + up,
			down + "$rdi = COPY %a:r64\n" + call + ", implicit $rdi, implicit-def $rax\n" + up + "%d:r64 = COPY $rax",
			down + "$edi = COPY %a:r32\n$rsi = COPY %b:r64\n" + call + ", implicit $edi, implicit $rsi, implicit-def $eax\n" + up + "%d:r32 = COPY $eax",
			down + "$xmm0 = COPY %a:r128\n" + call + ", implicit $xmm0, implicit-def $xmm0\n" + up + "%d:r128 = COPY $xmm0",
			"ADJCALLSTACKDOWN64 16" + adjust + "MOV64mr $rsp, 1, $noreg, 8, $noreg, %a:r64 :: (store (s64) into stack + 8)\n" +
				"MOV64mr $rsp, 1, $noreg, 0, $noreg, %b:r64 :: (store (s64) into stack)\n" + call + "\nADJCALLSTACKUP64 16" + after,
		},
		Stack: []string{
			"MOV64mr " + slot + ", %a:r64 :: (store (s64) into %stack.0)", "%d:r64 = MOV64rm " + slot + " :: (load (s64) from %stack.0)",
			"%d:r64 = ADD64rm %d, " + slot + dead + " :: (load (s64) from %stack.0)", "%d:r32 = MOV32rm " + slot + " :: (load (s32) from %stack.0)",
			"MOV32mr " + half + ", %a:r32 :: (store (s32) into %stack.0 + 4)", "%d:r32 = MOV32rm " + half + " :: (load (s32) from %stack.0 + 4)",
			"ADD64mr " + slot + ", %a:r64" + dead + " :: (load (s64) from %stack.0), (store (s64) into %stack.0)",
		},
		Addressed: []string{
			"%t:r64 = LEA64r " + slot + "\n" + down + "$rdi = COPY %t\n" + call + ", implicit $rdi\n" + up,
			"%t:r64 = LEA64r " + slot + "\n%d:r32 = MOV32rm %t, 1, $noreg, oneof(0 | 4), $noreg :: (load (s32))",
			"%t:r64 = LEA64r " + slot + "\nMOV32mr %t, 1, $noreg, oneof(0 | 4), $noreg, %a:r32 :: (store (s32))",
		},
		Branches: []string{"JCC_1 %bb.0, " + code},
		Returns:  []string{"$rax = COPY %a:r64\nRET 0, $rax", "$eax = COPY %a:r32\nRET 0, $eax", "RET 0"},
		Count:    "%d:r32 = MOV32ri range(2, 3)",
		Latch:    "%d:r32 = DEC32r %d" + sets + "\nJCC_1 %bb.0, 15, " + readsFlags,
		Counters: []string{"$r9d", "$r10d", "$r15d"},
	}
}
