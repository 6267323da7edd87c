package target

import (
	"fmt"
	"slices"
	"strings"
)

// A genericType is a scalar or a vector that shapes are written for.
type genericType struct{ count, bits int }

func (t genericType) String() string {
	if t.count == 1 {
		return fmt.Sprint("s", t.bits)
	}
	return fmt.Sprintf("<%d x s%d>", t.count, t.bits)
}

func (t genericType) element() genericType   { return genericType{1, t.bits} }
func (t genericType) condition() genericType { return genericType{t.count, 1} }

// text fills in a shape. The types are "T", its element "E" and the result "B" of comparing it;
// "LAST" is its last element.
func (t genericType) text(shape string) string {
	return strings.NewReplacer(":T", ":_("+t.String()+")", ":E", ":_("+t.element().String()+")", ":B", ":_("+t.condition().String()+")",
		"LAST", fmt.Sprint(t.count-1)).Replace(shape)
}

// constant returns the lines that give a register one of these values in each element, or any value.
func (t genericType) constant(name string, values ...int) string {
	value := fmt.Sprintf("const(%d)", t.bits)
	if len(values) > 0 {
		var options []string
		for _, n := range values {
			options = append(options, fmt.Sprintf("i%d %d", t.bits, n))
		}
		value = oneOf(options...)
	}
	if t.count == 1 {
		return name + ":T = G_CONSTANT " + value + "\n"
	}
	return "%te" + name[1:] + ":E = G_CONSTANT " + value + "\n" + name + ":T = G_BUILD_VECTOR " + t.list("%te"+name[1:]) + "\n"
}

// list repeats the operands until there is one for each element.
func (t genericType) list(operands ...string) string {
	return strings.Join(slices.Repeat(operands, t.count)[:t.count], ", ")
}

// amounts are some that a value may be shifted by.
func (t genericType) amounts() []int {
	return []int{1, 0, 2, 3, 4, t.bits / 4, t.bits / 2, t.bits/2 + 1, t.bits - 3, t.bits - 1}
}

// genericShapes collects the shapes of one type.
type genericShapes struct {
	genericType
	rows *[]Shape
}

func (g genericShapes) add(feature string, texts ...string) {
	for _, text := range texts {
		*g.rows = append(*g.rows, Shape{Feature: feature, Text: g.text(text), Forms: Generic})
	}
}

const (
	twoSources = "%d:T = G_# %a:T, %b:T"
	anyCompare = "G_ICMP oneof(intpred(eq) | intpred(ne) | intpred(eq) | intpred(ne) | intpred(ult) | intpred(ule) | intpred(ugt) | intpred(uge) | intpred(slt) | intpred(sle) | intpred(sgt) | intpred(sge))"
)

// arithmetic adds what scalars and vectors share. Each operation comes with and without a constant.
func (g genericShapes) arithmetic(feature string) {
	ops := "ADD SUB AND OR XOR MUL"
	g.add(feature, slices.Concat(
		each(twoSources, ops),
		each(g.constant("%t")+"%d:T = G_# %a:T, %t", ops),
		each(g.constant("%t")+"%d:T = G_# %t, %a:T", "SUB AND"),
		each(g.constant("%t", g.amounts()...)+"%d:T = G_# %a:T, %t", "SHL LSHR ASHR"),
		each(g.constant("%t", g.bits-1)+"%tn:T = G_AND %b:T, %t\n%d:T = G_# %a:T, %tn", "SHL LSHR ASHR"),
		slices.Repeat([]string{g.constant("%t", 0) + "%d:T = G_SUB %t, %a:T", g.constant("%t", -1) + "%d:T = G_XOR %a:T, %t"}, 2),
	)...)
}

// comparisons returns the ways to compare two values, up to the name of the result.
func (g genericShapes) comparisons(result string) []string {
	compare := result + ":B = " + anyCompare
	return []string{
		compare + ", %a:T, %b:T",
		g.constant("%t") + compare + ", %a:T, %t",
		g.constant("%t", 0, 0, 1, -1) + compare + ", %a:T, %t",
	}
}

func (g genericShapes) scalar() {
	g.arithmetic("arithmetic")
	g.add("moves", g.constant("%d"))
	g.add("compares", g.comparisons("%d")...)
	for _, compare := range g.comparisons("%tc") {
		g.add("compares", compare+"\n%d:_(s32) = G_ZEXT %tc", compare+"\n%d:T = G_SELECT %tc, %c:T, %e:T")
	}
	g.add("compares", slices.Concat(
		each("%d:T = G_# %a:_(s1)", "ZEXT SEXT"),
		[]string{
			"%d:T = G_SELECT %c:_(s1), %a:T, %b:T",
			g.constant("%t") + "%d:T = G_SELECT %c:_(s1), %a:T, %t",
			g.constant("%t1", 0, 1, -1) + g.constant("%t2", 0, 1, -1, 4) + "%d:T = G_SELECT %c:_(s1), %t1, %t2",
			"%d:_(s1) = G_TRUNC %a:T",
		},
		each(twoSources, "SMIN SMAX UMIN UMAX"),
	)...)
	g.add("memory", "%d:T = G_LOAD %p:_(p0) :: (load "+g.access(), "G_STORE %a:T, %p:_(p0) :: (store "+g.access())
	g.add("bit-ops", slices.Concat(
		each("%d:T = G_# %a:T", "ABS CTLZ CTTZ CTPOP BITREVERSE FREEZE"),
		each(twoSources, "ROTL ROTR"),
		each("%d:T = G_# %a:T, %b:T, %c:T", "FSHL FSHR"),
		each(g.constant("%t", g.amounts()...)+"%d:T = G_# %a:T, %b:T, %t", "FSHL FSHR"),
	)...)
	if g.bits > 8 {
		g.add("bit-ops", "%d:T = G_BSWAP %a:T")
	}
	g.add("overflows", slices.Concat(
		each("%d:T, %e:_(s1) = G_# %a:T, %b:T", "UADDO SADDO USUBO SSUBO UMULO SMULO"),
		each(g.constant("%t")+"%d:T, %e:_(s1) = G_# %a:T, %t", "UADDO SADDO USUBO SSUBO UMULO SMULO"),
		each("%d:T, %e:_(s1) = G_# %a:T, %b:T, %c:_(s1)", "UADDE SADDE USUBE SSUBE"),
		each(twoSources, "UADDSAT SADDSAT USUBSAT SSUBSAT UMULH SMULH"),
	)...)
	// A divisor is a constant, or is made positive.
	g.add("divisions", slices.Concat(
		each(g.constant("%t", 3, 1, 2, 7, 8, 10, 14, 64, 127, -2, -5, -8, -128)+"%d:T = G_# %a:T, %t", "UDIV SDIV UREM SREM"),
		each(g.constant("%t", 1)+"%t1:T = G_LSHR %b:T, %t\n%t2:T = G_OR %t1, %t\n%d:T = G_# %a:T, %t2", "UDIV SDIV UREM SREM"),
	)...)
}

func (t genericType) access() string { return "(" + t.String() + "), align 1)" }

// conversions adds those between g and a narrower type with as many elements.
func (g genericShapes) conversions(feature string, narrow genericType) {
	small := ":_(" + narrow.String() + ")"
	g.add(feature, each("%d:T = G_# %a"+small, "ZEXT SEXT ANYEXT")...)
	g.add(feature, "%d"+small+" = G_TRUNC %a:T")
	g.add(feature, each("%t"+small+" = G_TRUNC %a:T\n%d:T = G_# %t", "ZEXT SEXT")...)
	if g.count == 1 {
		g.add("memory", each("%d:T = G_#LOAD %p:_(p0) :: (load "+narrow.access(), "ZEXT SEXT")...)
	}
	if g.count == 1 && narrow.bits == 8 { // a wider one would have to be aligned
		g.add("memory", each("%d:T = G_ZEXTLOAD %p:_(p0) :: (load # (s8))", "unordered monotonic")...)
	}
}

func (g genericShapes) vector() {
	g.arithmetic("vectors")
	for _, compare := range g.comparisons("%tc") {
		g.add("vectors", compare+"\n%d:T = G_SEXT %tc", compare+"\n%d:T = G_SELECT %tc, %c:T, %e:T")
	}
	g.add("vectors", slices.Concat(
		each(twoSources, "SMIN SMAX UMIN UMAX"),
		[]string{"%d:T = G_ABS %a:T", g.constant("%d")},
	)...)
	g.add("memory", "%d:T = G_LOAD %p:_(p0) :: (load "+g.access(), "G_STORE %a:T, %p:_(p0) :: (store "+g.access())
	index := "%ti:_(s64) = G_CONSTANT oneof(i64 0 | i64 1 | i64 LAST)\n"
	g.add("shuffles",
		"%d:T = G_BUILD_VECTOR "+g.list("%a:E"),
		"%d:T = G_BUILD_VECTOR "+g.list("%a:E", "%b:E", "%b:E", "%c:E"),
		"%t1:E = G_CONSTANT const("+fmt.Sprint(g.bits)+")\n%t2:E = G_CONSTANT const("+fmt.Sprint(g.bits)+")\n%d:T = G_BUILD_VECTOR "+g.list("%t1", "%t2", "%t2"),
		index+"%d:E = G_EXTRACT_VECTOR_ELT %a:T, %ti",
		index+"%d:T = G_INSERT_VECTOR_ELT %a:T, %b:E, %ti")
	for _, masks := range g.shuffleMasks() {
		g.add("shuffles", "%d:T = G_SHUFFLE_VECTOR %a:T, %b:T, "+oneOf(masks...))
	}
}

// shuffleMasks returns three groups of masks: regular ones, the same with an element undefined or
// changed, and ones of no pattern.
func (t genericType) shuffleMasks() (groups [3][]string) {
	n := t.count
	patterns := []func(k int) int{
		func(k int) int { return k }, func(k int) int { return n - 1 - k }, func(k int) int { return k + k%2*n },
		func(k int) int { return k%(n/2) + k/(n/2)*n },
	}
	for _, p := range permutes {
		patterns = append(patterns, func(k int) int { return p.index(k, n) }, func(k int) int { return p.index(k, n) % n })
	}
	for _, step := range []int{0, 1, n - 1, n + 1} {
		patterns = append(patterns, func(int) int { return step }, func(k int) int { return k + step }, func(k int) int { return k ^ step })
	}
	state := uint32(n)
	random := func() int {
		state = state*1664525 + 1013904223
		return int(state >> 16)
	}
	for i, pattern := range patterns {
		mask := make([]string, n)
		emit := func(group int) { groups[group] = append(groups[group], "shufflemask("+strings.Join(mask, ", ")+")") }
		for k := range mask {
			mask[k] = fmt.Sprint(pattern(k) % (2 * n))
		}
		emit(0)
		mask[i%2*random()%n] = "undef"
		emit(1)
		mask[random()%n] = fmt.Sprint(random() % (2 * n))
		emit(1)
		for k := range mask {
			mask[k] = fmt.Sprint(random() % (2 * n))
		}
		emit(2)
	}
	return groups
}

// shapesOfTypes returns the generic shapes for some scalars, narrowest first, and some vectors.
// Pointers are p0, of 64 bits.
func shapesOfTypes(scalars, vectors []genericType) []Shape {
	var rows []Shape
	for i, t := range scalars {
		g := genericShapes{t, &rows}
		g.scalar()
		for _, narrow := range scalars[:i] {
			g.conversions("extensions", narrow)
		}
	}
	for _, t := range vectors {
		g := genericShapes{t, &rows}
		g.vector()
		for _, other := range slices.Concat(scalars, vectors) {
			if other.count == t.count && other.bits < t.bits {
				g.conversions("vectors", other)
			}
			if other != t && other.count*other.bits == t.count*t.bits {
				g.add("shuffles", "%d:_("+other.String()+") = G_BITCAST %a:T")
			}
			if other.bits == t.bits && 2*other.count == t.count && other.count > 1 {
				half := ":_(" + other.String() + ")"
				g.add("shuffles", "%d:T = G_CONCAT_VECTORS %a"+half+", %b"+half, "%d"+half+", %e"+half+" = G_UNMERGE_VALUES %a:T")
			}
		}
	}
	g := genericShapes{genericType{1, 64}, &rows}
	g.add("compares", slices.Concat(
		each("%d:B = G_# %a:B, %b:B", "AND OR XOR AND OR"),
		[]string{"%t:B = G_CONSTANT i1 true\n%d:B = G_XOR %a:B, %t"})...)
	g.add("memory",
		g.constant("%t", 1, 2, 4, 8, 16, 24, -4)+"%d:_(p0) = G_PTR_ADD %p:_(p0), %t",
		"%d:_(p0) = G_PTR_ADD %p:_(p0), %i:T",
		"%d:_(p0) = G_INTTOPTR %a:T",
		"%d:T = G_PTRTOINT %a:_(p0)")
	return rows
}
