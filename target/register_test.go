package target_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// TestBytesAgreeWithUnits checks that two registers share a byte just where LLVM gives them a common unit.
func TestBytesAgreeWithUnits(t *testing.T) {
	for _, tg := range target.All() {
		d := tg.Description()
		unitAt := map[int]int{} // by byte
		var unmodelled []string
		for reg := 1; reg < len(d.Registers); reg++ {
			r := tg.Phys("$" + d.Registers[reg].Name)
			if r == nil {
				unmodelled = append(unmodelled, d.Registers[reg].Name)
			} else if r.Size < 64 && len(d.Units(reg)) == 1 {
				for _, off := range offsets(r.Spans) {
					if unit, taken := unitAt[off]; taken && unit != d.Units(reg)[0] {
						t.Errorf("%s: byte %d is in two units", tg.Name, off)
					}
					unitAt[off] = d.Units(reg)[0]
				}
			}
		}
		// Only a tuple of a register that holds data and one that does not has no model.
		if want := map[string][]string{"aarch64": {"w30_wzr", "lr_xzr"}}[tg.Name]; !slices.Equal(unmodelled, want) {
			t.Errorf("%s: no bytes for %q, want %q", tg.Name, unmodelled, want)
		}
		for reg := 1; reg < len(d.Registers); reg++ {
			r := tg.Phys("$" + d.Registers[reg].Name)
			if r == nil || r.Size >= 64 && len(d.Units(reg)) == 1 {
				continue
			}
			var units []int
			for _, off := range offsets(r.Spans) {
				if unit, ok := unitAt[off]; ok {
					units = append(units, unit)
				}
			}
			if slices.Sort(units); !slices.Equal(slices.Compact(units), d.Units(reg)) {
				t.Errorf("%s lies in the units %v, and has %v", r.Name, units, d.Units(reg))
			}
		}
	}
}

func offsets(spans []target.Span) (offs []int) {
	for _, s := range spans {
		for i := range s.Len {
			offs = append(offs, s.Off+i)
		}
	}
	return offs
}

// inside says which bytes of a register some spans are, as in "0-3 8". A byte outside it is "?".
func inside(spans []target.Span, whole *target.PhysReg) string {
	var places []target.Span
	for _, off := range offsets(spans) {
		i := slices.Index(offsets(whole.Spans), off)
		if i < 0 {
			return "?"
		}
		if n := len(places); n > 0 && places[n-1].End() == i {
			places[n-1].Len++
		} else {
			places = append(places, target.Span{Off: i, Len: 1})
		}
	}
	return ranges(places)
}

func ranges(spans []target.Span) string {
	var words []string
	for _, s := range spans {
		words = append(words, fmt.Sprintf("%d-%d", s.Off, s.End()-1))
	}
	return strings.Join(words, " ")
}

func TestRegisters(t *testing.T) {
	for _, test := range []struct {
		target, name, whole string
		bytes, zeroes, bank string
		role                target.Role
	}{
		{"x86", "$al", "$rax", "0-0", "", "gpr", target.Data},
		{"x86", "$ah", "$rax", "1-1", "", "gpr", target.Data},
		{"x86", "$r9wh", "$r9", "2-3", "", "gpr", target.Data},
		{"x86", "$r31d", "$r31", "0-3", "4-7", "gpr", target.Data},
		{"x86", "$esp", "$rsp", "0-3", "", "gpr", target.Frame},
		{"x86", "$xmm17", "$zmm17", "0-15", "16-63", "vector", target.Data},
		{"x86", "$k3", "$k2_k3", "8-15", "", "mask", target.Data},
		{"x86", "$fp7", "$fp7", "0-9", "", "x87", target.Data},
		{"x86", "$st1", "$st1", "0-9", "", "x87", target.Data},
		{"x86", "$eflags", "$eflags", "0-0", "", "", target.Status},
		{"x86", "$fs", "$fs", "0-1", "", "", target.Mode},
		{"aarch64", "$w29", "$fp", "0-3", "4-7", "gpr", target.Data},
		{"aarch64", "%lr", "$lr", "0-7", "", "gpr", target.Data},
		{"aarch64", "$wzr", "$xzr", "0-3", "", "gpr", target.Zero},
		{"aarch64", "$w2_w3", "$x2_x3", "0-3 8-11", "4-7 12-15", "gpr", target.Data},
		{"aarch64", "$h1", "$z1", "0-1", "2-15", "fpr", target.Data},
		{"aarch64", "$s1_hi", "$q1", "4-7", "", "fpr", target.Data},
		{"aarch64", "$q0", "$q31_q0", "16-31", "", "fpr", target.Data},
		{"aarch64", "$z8", "$z0_z8", "17-33", "", "zpr", target.Data},
		{"aarch64", "$pn8", "$p8", "0-1", "", "ppr", target.Data},
		{"amdgpu", "$vgpr1_hi16", "$vgpr0_vgpr1", "6-7", "", "vgpr", target.Data},
		{"amdgpu", "$vgpr1023", "$vgpr1022_vgpr1023", "4-7", "", "vgpr", target.Data},
		{"amdgpu", "$sgpr33", "$sgpr32_sgpr33", "4-7", "", "sgpr", target.Data},
		{"amdgpu", "$ttmp9", "$ttmp8_ttmp9", "4-7", "", "sgpr", target.Data},
		{"amdgpu", "$m0_lo16", "$m0", "0-1", "", "sgpr", target.Data},
		{"amdgpu", "$vcc_hi", "$vcc", "4-7", "", "sgpr", target.Status},
		{"amdgpu", "$exec_lo", "$exec", "0-3", "", "sgpr", target.Mode},
		{"amdgpu", "$src_private_base_lo", "$src_private_base", "0-3", "", "sgpr", target.Mode},
	} {
		tg := named(t, test.target)
		r, whole := tg.Phys(test.name), tg.Phys(test.whole)
		if r == nil || whole == nil {
			t.Errorf("no %s or no %s", test.name, test.whole)
			continue
		}
		got := test
		got.bytes, got.zeroes, got.bank, got.role = inside(r.Spans, whole), inside(r.Rest, whole), r.Bank, r.Role
		if got != test {
			t.Errorf("got %v, want %v", got, test)
		}
	}
	for _, name := range []string{"$x31", "$q0_d1", "$_hi", "$", "$vgpr0"} {
		if r := named(t, "aarch64").Phys(name); r != nil {
			t.Errorf("AArch64 has %s: %v", name, r)
		}
	}
}

func TestLanes(t *testing.T) {
	for _, test := range []struct{ target, class, index, want string }{
		{"aarch64", "gpr64common_and_gpr64noip", "sub_32", "0-3 / 4-7"},
		{"aarch64", "dd", "dsub1", "8-15 / "},
		{"aarch64", "qq", "dsub1", "16-23 / 24-31"},
		{"aarch64", "qq", "qsub1_then_dsub", "16-23 / 24-31"}, // the same, before LLVM 20
		{"aarch64", "qq", "dsub_qsub1_then_dsub", "0-7 16-23 / 8-15 24-31"},
		{"aarch64", "ddd_with_no_release_has_this", "dsub2_then_hsub", "16-17 / 18-23"},
		{"aarch64", "wseqpairsclass", "subo32", "4-7 / "},
		{"aarch64", "gpr64x8class", "x8sub_7", "56-63 / "},
		{"aarch64", "zpr2", "zsub1", "17-33 / "},
		{"aarch64", "dd", "dsub2", "unknown"},
		{"aarch64", "dddd", "qsub0", "unknown"},
		{"aarch64", "gpr", "", "unknown"}, // a bank
		{"x86", "fr32", "", "0-3 / "},
		{"x86", "rfp32", "", "0-9 / "},
		{"x86", "gr64", "sub_8bit_hi", "1-1 / "},
		{"x86", "vr512", "sub_xmm", "0-15 / 16-63"},
		{"x86", "vk16pair", "sub_mask_1", "8-15 / "},
		{"amdgpu", "av_1024_align2", "sub30_sub31", "120-127 / "},
		{"amdgpu", "sgpr_128", "sub1_sub2", "4-11 / "},
		{"amdgpu", "vreg_64", "sub1_lo16", "4-5 / "},
		{"amdgpu", "vreg_64", "sub0_sub0", "unknown"},
		{"amdgpu", "vreg_64", "sub2", "unknown"},
		{"amdgpu", "vreg_1", "", "unknown"},
	} {
		got := "unknown"
		if loc := named(t, test.target).Lanes(test.class, test.index); loc != nil {
			got = ranges(loc.Spans) + " / " + ranges(loc.Rest)
		}
		if got != test.want {
			t.Errorf("%s of %s lies at %q, want %q", test.index, test.class, got, test.want)
		}
	}
	for class, want := range map[string]string{"sreg_32": "sgpr", "vreg_64": "vgpr", "areg_96": "agpr", "av_128": "av", "vs_32": "vs"} {
		if got := named(t, "amdgpu").Class(class).Bank; got != want {
			t.Errorf("%s is in bank %q, want %q", class, got, want)
		}
	}
}

func TestLiveInLanes(t *testing.T) {
	for _, test := range []struct {
		target          string
		release         int
		reg, mask, want string
	}{
		{"amdgpu", 22, "$vgpr0_vgpr1", "0x000000000000000C", "4-7"},
		{"amdgpu", 22, "$vgpr0_vgpr1", "0x0000000000000003", "0-3"},
		{"amdgpu", 8, "$vgpr0_vgpr1", "0x00000003", "0-7"}, // a register was one lane, not two
		{"amdgpu", 17, "$vgpr0_vgpr1", "0x0000000000000003", "0-3"},
		{"amdgpu", 0, "$vgpr0_vgpr1", "0x000000000000000C", "4-7"},
		{"amdgpu", 0, "$vgpr0_vgpr1", "0x0000000000000003", "0-3"},
		{"amdgpu", 0, "$vgpr0_vgpr1", "0x00000003", "unknown"},
		{"amdgpu", 0, "$vgpr0_vgpr1", "0xFFFFFFFFFFFFFFFF", "0-7"},
		{"aarch64", 22, "$x0", "0x0000000000000040", "0-3"},
		{"aarch64", 22, "$q0_q1", "0x000000000000002F", "0-15"},
		{"x86", 0, "$rax", "", "0-7"},
		{"x86", 0, "$rax", "junk", "unknown"},
	} {
		tg, got := named(t, test.target).ForRelease(test.release), "unknown"
		if loc := tg.LiveInLoc(mir.LiveIn{Reg: test.reg, Mask: test.mask}); loc != nil {
			got = inside(loc.Spans, tg.Phys(test.reg))
		}
		if got != test.want {
			t.Errorf("%s:%s on release %d is %q, want %q", test.reg, test.mask, test.release, got, test.want)
		}
	}
}

func TestMasks(t *testing.T) {
	for _, test := range []struct {
		target          string
		release         int
		mask, reg, want string
	}{
		{"aarch64", 0, "csr_aarch64_aapcs", "$d8", "always"},
		{"aarch64", 0, "csr_aarch64_aapcs", "$d8_hi", "never"},
		{"aarch64", 0, "csr_aarch64_aapcs", "$x18", "never"},
		{"aarch64", 0, "CustomRegMask($w0,$lr)", "$lr", "always"},
		{"aarch64", 0, "CustomRegMask($w0,$lr)", "$w0_hi", "never"},
		{"x86", 0, "csr_win64", "$xmm6", "always"},
		{"x86", 0, "csr_32", "$ebx", "always"},
		{"amdgpu", 22, "csr_amdgpu", "$sgpr40", "never"},
		{"amdgpu", 19, "csr_amdgpu", "$sgpr40", "always"},
		{"amdgpu", 21, "csr_amdgpu", "$sgpr40", "sometimes"},
		{"amdgpu", 0, "csr_amdgpu", "$sgpr40", "sometimes"},
		{"amdgpu", 0, "csr_amdgpu", "$vgpr40", "always"},
		{"amdgpu", 22, "csr_amdgpu_highregs", "$vgpr32", "sometimes"}, // a name of older releases
	} {
		tg := named(t, test.target).ForRelease(test.release)
		mask, ok := tg.Mask(test.mask)
		spans, got := tg.Phys(test.reg).Spans, "never"
		if len(target.Without(slices.Clone(spans), mask.Always)) == 0 {
			got = "always"
		} else if target.Overlap(spans, mask.Ever) {
			got = "sometimes"
		}
		if !ok || got != test.want {
			t.Errorf("%s on release %d preserves %s %s, want %s (found: %v)", test.mask, test.release, test.reg, got, test.want, ok)
		}
	}
	if _, ok := named(t, "x86").Mask("csr_aarch64_aapcs"); ok {
		t.Error("X86 has a mask of AArch64")
	}
}

func TestPointerBits(t *testing.T) {
	amdgpu := named(t, "amdgpu")
	for space, want := range map[int]int{0: 64, 3: 32, 7: 160, 8: 128, 999: 64} {
		if got := amdgpu.PointerBits(space); got != want {
			t.Errorf("p%d has %d bits, want %d", space, got, want)
		}
	}
}

func TestGuess(t *testing.T) {
	for body, want := range map[string]string{
		"$eax = COPY $ecx":                 "x86",
		"%0:vreg_64 = IMPLICIT_DEF":        "amdgpu",
		"$x0 = COPY $x1\n    RET_ReallyLR": "aarch64",
		"%0:gr32 = COPY $w0":               "",
		"$x10 = ADDI $x11, 1":              "", // RISC-V
		"%0:_(s32) = G_IMPLICIT_DEF":       "",
		"%0:bndr = IMPLICIT_DEF":           "x86", // only an old release has it
	} {
		file, err := mir.Parse("f.mir", "---\nname: f\nbody: |\n  bb.0:\n    "+body+"\n...\n")
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if tg := target.Guess(file); tg != nil {
			got = tg.Name
		}
		if got != want {
			t.Errorf("%q is of target %q, want %q", body, got, want)
		}
	}
}
