package mir

import (
	"maps"
	"testing"
)

func TestSizesAndExtents(t *testing.T) {
	m := ReadModule(`
@byte = global i8 0
@table = internal unnamed_addr constant [3 x [2 x <4 x i16>]] zeroinitializer, align 16
@outside = external global double
@record = global { i32, i32 } zeroinitializer
@records = global [2 x %struct.s] zeroinitializer
define void @f(ptr noalias align 4 dereferenceable(16) %a, ptr %b, ptr dereferenceable_or_null(8) %c) {
  %d = call dereferenceable(32) ptr @new(i64 32)
  %e = load ptr, ptr %a, !dereferenceable !0
  %f = load ptr, ptr %a
  ret void
}
`)
	if want := map[string]int{"byte": 1, "table": 48, "outside": 8}; !maps.Equal(m.Sizes, want) {
		t.Errorf("the sizes are %v, want %v", m.Sizes, want)
	}
	for value, want := range map[string]int{"%a": 16, "%b": 0, "%c": 8, "%d": 32, "%e": 1 << 60, "%f": 0} {
		if got := m.Funcs["f"].Extent(value); got != want {
			t.Errorf("%s reaches %d bytes, want %d", value, got, want)
		}
	}
}
