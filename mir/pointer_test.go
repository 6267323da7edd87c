package mir

import "testing"

func TestSizesAndExtents(t *testing.T) {
	m := ReadModule(`
%struct.s = type { i8, [2 x ptr], <{ i16, double }> }
%loop = type { %loop }
%hidden = type opaque
@byte = global i8 0
@typed = dso_local addrspace(1) global { %struct.s*, [4 x i8]* } zeroinitializer
@endless = global %loop zeroinitializer
@opaque = global %hidden undef
@huge = global [99999999999999999999 x [4294967296 x i64]] zeroinitializer
@table = internal unnamed_addr constant [3 x [2 x <4 x i16>]] zeroinitializer, align 16
@outside = external global double
@record = global { i32, i32 } zeroinitializer
@records = global [2 x %struct.s] zeroinitializer
define void @f(ptr noalias align 4 dereferenceable(16) %a, ptr %b, ptr dereferenceable_or_null(8) %c) {
  %one = alloca %struct.s, align 8
  %many = alloca i16, i32 50, align 16
  %some = alloca i8, i64 %n
  %d = call dereferenceable(32) ptr @new(i64 32)
  %e = load ptr, ptr %a, !dereferenceable !0
  %f = load ptr, ptr %a
  ret void
}
`)
	for object, want := range map[string]int{
		"@byte": 1, "@table": 48, "@record": 8, "@records": 80, "@typed": 16, "@huge": maxSize, "%one": 40, "%many": 100,
		"@outside": 0, "@endless": 0, "@opaque": 0, "%some": 0, "%a": 0, "@absent": 0,
	} {
		if got, ok := m.Size(m.Funcs["f"], object, 8); ok != (want > 0) || ok && got != want {
			t.Errorf("%s has %d bytes (%t), want %d", object, got, ok, want)
		}
	}
	for value, want := range map[string]int{"%a": 16, "%b": 0, "%c": 8, "%d": 32, "%e": 1 << 60, "%f": 0} {
		if got := m.Funcs["f"].Extent(value); got != want {
			t.Errorf("%s reaches %d bytes, want %d", value, got, want)
		}
	}
}

func FuzzSize(f *testing.F) {
	f.Add("%s = type { i8, <{ [2 x ptr], double }> }\n@g = global [3 x %s] zeroinitializer")
	f.Add("define void @f() {\n  %a = alloca <4 x i16>, i32 9\n}")
	f.Fuzz(func(t *testing.T, ir string) {
		m := ReadModule(ir)
		for _, object := range []string{"@g", "%a"} {
			if size, ok := m.Size(m.Funcs["f"], object, 8); ok && (size < 0 || size > maxSize) {
				t.Errorf("%s has %d bytes", object, size)
			}
		}
	})
}
