package triage

import (
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/testenv"
)

func TestUndefinedCheck(t *testing.T) {
	t.Parallel()
	l, err := backend.Find(t.Context(), testenv.LLC(t))
	if err != nil {
		t.Fatal(err)
	}
	const ir = `define i32 @f(ptr %p, i32 %a) #0 {
  %slot = alloca i32
  store i32 %a, ptr %slot
  %b = load i32, ptr %slot
  %c = udiv i32 %a, %b
  %d = shl i32 %c, 3
  store i32 %d, ptr %p
  ret i32 %d
}
attributes #0 = { noinline optnone }
`
	u, err := newUndefinedCheck(t.Context(), FindTool(l, "opt"), ir)
	if err != nil {
		t.Fatal(err)
	}
	judge := u.guard(t.Context(), func(string) (bool, error) { return true, nil })
	for _, edit := range []struct {
		from, to string
		allowed  bool
	}{
		{"ret i32 %d", "ret i32 poison", false},
		{"%d, ptr %p", "%d, ptr null", false},
		{"store i32 %a, ptr %slot", "", false},
		{"store i32 %a, ptr %slot", "store i32 0, ptr %slot", false},
		{"load i32, ptr %slot", "load i32, ptr %slot\n  store i64 0, ptr %slot", false},
		{"%c, 3", "%c, 32", false},
		{"store i32 %d, ptr %p", "", true},
		{"udiv i32 %a, %b", "udiv i32 1, %b", true},
	} {
		if ok, err := judge(strings.Replace(ir, edit.from, edit.to, 1)); err != nil || ok != edit.allowed {
			t.Errorf("%q for %q: allowed is %v, error %v", edit.to, edit.from, ok, err)
		}
	}
}
