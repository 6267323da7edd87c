package target

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target/word"
)

// A GenericType is a scalar or a vector that shapes are written for.
type GenericType struct{ Count, Bits int }

func (t GenericType) String() string {
	if t.Count == 1 {
		return "s" + strconv.Itoa(t.Bits)
	}
	return "<" + strconv.Itoa(t.Count) + " x s" + strconv.Itoa(t.Bits) + ">"
}

func (t GenericType) element() GenericType   { return GenericType{1, t.Bits} }
func (t GenericType) Condition() GenericType { return GenericType{t.Count, 1} }

// Text fills in a shape. The types are "T", its element "E" and the result "B" of comparing it;
// "LAST" is its last element.
func (t GenericType) Text(shape string) string {
	for hole, typ := range map[string]GenericType{":T": t, ":E": t.element(), ":B": t.Condition()} {
		if strings.Contains(shape, hole) {
			shape = strings.ReplaceAll(shape, hole, ":_("+typ.String()+")")
		}
	}
	return strings.ReplaceAll(shape, "LAST", strconv.Itoa(t.Count-1))
}

// constant returns the lines that give a register one of these values in each element, or any value.
func (t GenericType) constant(name string, values ...int) string {
	value := fmt.Sprintf("const(%d)", t.Bits)
	if len(values) > 0 {
		var options []string
		for _, n := range values {
			options = append(options, fmt.Sprintf("i%d %d", t.Bits, n))
		}
		value = OneOf(options...)
	}
	if t.Count == 1 {
		return name + ":T = G_CONSTANT " + value + "\n"
	}
	return "%te" + name[1:] + ":E = G_CONSTANT " + value + "\n" + name + ":T = G_BUILD_VECTOR " + t.list("%te"+name[1:]) + "\n"
}

// list repeats the operands until there is one for each element.
func (t GenericType) list(operands ...string) string {
	return strings.Join(slices.Repeat(operands, t.Count)[:t.Count], ", ")
}

// amounts are some that a value may be shifted by.
func (t GenericType) amounts() []int {
	return []int{1, 0, 2, 3, 4, t.Bits / 4, t.Bits / 2, t.Bits/2 + 1, t.Bits - 3, t.Bits - 1}
}

// GenericShapes collects the shapes of one type.
type GenericShapes struct {
	GenericType
	rows *[]Shape
}

func (g GenericShapes) add(feature string, texts ...string) {
	for _, text := range texts {
		*g.rows = append(*g.rows, Shape{Feature: feature, Text: g.Text(text), Forms: Generic})
	}
}

const (
	twoSources = "%d:T = G_# %a:T, %b:T"
	anyCompare = "G_ICMP oneof(intpred(eq) | intpred(ne) | intpred(eq) | intpred(ne) | intpred(ult) | intpred(ule) | intpred(ugt) | intpred(uge) | intpred(slt) | intpred(sle) | intpred(sgt) | intpred(sge))"
)

// arithmetic adds what scalars and vectors share. Each operation comes with and without a constant.
func (g GenericShapes) arithmetic(feature string) {
	ops := "ADD SUB AND OR XOR MUL"
	g.add(feature, slices.Concat(
		Each(twoSources, ops),
		Each(g.constant("%t")+"%d:T = G_# %a:T, %t", ops),
		Each(g.constant("%t")+"%d:T = G_# %t, %a:T", "SUB AND"),
		Each(g.constant("%t", g.amounts()...)+"%d:T = G_# %a:T, %t", "SHL LSHR ASHR"),
		Each(g.constant("%t", g.Bits-1)+"%tn:T = G_AND %b:T, %t\n%d:T = G_# %a:T, %tn", "SHL LSHR ASHR"),
		slices.Repeat([]string{g.constant("%t", 0) + "%d:T = G_SUB %t, %a:T", g.constant("%t", -1) + "%d:T = G_XOR %a:T, %t"}, 2),
	)...)
}

// Comparisons returns the ways to compare two values, up to the name of the result.
func (g GenericShapes) Comparisons(result string) []string {
	compare := result + ":B = " + anyCompare
	return []string{
		compare + ", %a:T, %b:T",
		g.constant("%t") + compare + ", %a:T, %t",
		g.constant("%t", 0, 0, 1, -1) + compare + ", %a:T, %t",
	}
}

func (g GenericShapes) scalar() {
	g.arithmetic("arithmetic")
	g.add("moves", g.constant("%d"))
	g.add("compares", g.Comparisons("%d")...)
	for _, compare := range g.Comparisons("%tc") {
		g.add("compares", compare+"\n%d:_(s32) = G_ZEXT %tc", compare+"\n%d:T = G_SELECT %tc, %c:T, %e:T")
	}
	g.add("compares", slices.Concat(
		Each("%d:T = G_# %a:_(s1)", "ZEXT SEXT"),
		[]string{
			"%d:T = G_SELECT %c:_(s1), %a:T, %b:T",
			g.constant("%t") + "%d:T = G_SELECT %c:_(s1), %a:T, %t",
			g.constant("%t1", 0, 1, -1) + g.constant("%t2", 0, 1, -1, 4) + "%d:T = G_SELECT %c:_(s1), %t1, %t2",
			"%d:_(s1) = G_TRUNC %a:T",
		},
		Each(twoSources, "SMIN SMAX UMIN UMAX"),
	)...)
	g.add("memory", "%d:T = G_LOAD %p:_(p0) :: (load "+g.access(), "G_STORE %a:T, %p:_(p0) :: (store "+g.access())
	g.add("bit-ops", slices.Concat(
		Each("%d:T = G_# %a:T", "ABS CTLZ CTTZ CTPOP BITREVERSE FREEZE"),
		Each(twoSources, "ROTL ROTR"),
		Each("%d:T = G_# %a:T, %b:T, %c:T", "FSHL FSHR"),
		Each(g.constant("%t", g.amounts()...)+"%d:T = G_# %a:T, %b:T, %t", "FSHL FSHR"),
	)...)
	if g.Bits > 8 {
		g.add("bit-ops", "%d:T = G_BSWAP %a:T")
	}
	g.add("overflows", slices.Concat(
		Each("%d:T, %e:_(s1) = G_# %a:T, %b:T", "UADDO SADDO USUBO SSUBO UMULO SMULO"),
		Each(g.constant("%t")+"%d:T, %e:_(s1) = G_# %a:T, %t", "UADDO SADDO USUBO SSUBO UMULO SMULO"),
		Each("%d:T, %e:_(s1) = G_# %a:T, %b:T, %c:_(s1)", "UADDE SADDE USUBE SSUBE"),
		Each(twoSources, "UADDSAT SADDSAT USUBSAT SSUBSAT UMULH SMULH"),
	)...)
	// A divisor is a constant, or is made positive.
	g.add("divisions", slices.Concat(
		Each(g.constant("%t", 3, 1, 2, 7, 8, 10, 14, 64, 127, -2, -5, -8, -128)+"%d:T = G_# %a:T, %t", "UDIV SDIV UREM SREM"),
		Each(g.constant("%t", 1)+"%t1:T = G_LSHR %b:T, %t\n%t2:T = G_OR %t1, %t\n%d:T = G_# %a:T, %t2", "UDIV SDIV UREM SREM"),
	)...)
}

func (t GenericType) access() string { return "(" + t.String() + "), align 1)" }

// conversions adds those between g and a narrower type with as many elements.
func (g GenericShapes) conversions(feature string, narrow GenericType) {
	small := ":_(" + narrow.String() + ")"
	g.add(feature, Each("%d:T = G_# %a"+small, "ZEXT SEXT ANYEXT")...)
	g.add(feature, "%d"+small+" = G_TRUNC %a:T")
	g.add(feature, Each("%t"+small+" = G_TRUNC %a:T\n%d:T = G_# %t", "ZEXT SEXT")...)
	if g.Count == 1 {
		g.add("memory", Each("%d:T = G_#LOAD %p:_(p0) :: (load "+narrow.access(), "ZEXT SEXT")...)
	}
	if g.Count == 1 && narrow.Bits == 8 { // a wider one would have to be aligned
		g.add("memory", Each("%d:T = G_ZEXTLOAD %p:_(p0) :: (load # (s8))", "unordered monotonic")...)
	}
}

func (g GenericShapes) vector() {
	g.arithmetic("vectors")
	for _, compare := range g.Comparisons("%tc") {
		g.add("vectors", compare+"\n%d:T = G_SEXT %tc", compare+"\n%d:T = G_SELECT %tc, %c:T, %e:T")
	}
	g.add("vectors", slices.Concat(
		Each(twoSources, "SMIN SMAX UMIN UMAX"),
		[]string{"%d:T = G_ABS %a:T", g.constant("%d")},
	)...)
	g.add("memory", "%d:T = G_LOAD %p:_(p0) :: (load "+g.access(), "G_STORE %a:T, %p:_(p0) :: (store "+g.access())
	index := "%ti:_(s64) = G_CONSTANT oneof(i64 0 | i64 1 | i64 LAST)\n"
	g.add("shuffles",
		"%d:T = G_BUILD_VECTOR "+g.list("%a:E"),
		"%d:T = G_BUILD_VECTOR "+g.list("%a:E", "%b:E", "%b:E", "%c:E"),
		"%t1:E = G_CONSTANT const("+fmt.Sprint(g.Bits)+")\n%t2:E = G_CONSTANT const("+fmt.Sprint(g.Bits)+")\n%d:T = G_BUILD_VECTOR "+g.list("%t1", "%t2", "%t2"),
		index+"%d:E = G_EXTRACT_VECTOR_ELT %a:T, %ti",
		index+"%d:T = G_INSERT_VECTOR_ELT %a:T, %b:E, %ti")
	for _, masks := range g.shuffleMasks() {
		g.add("shuffles", "%d:T = G_SHUFFLE_VECTOR %a:T, %b:T, "+OneOf(masks...))
	}
}

// shuffleMasks returns three groups of masks: regular ones, the same with an element undefined or
// changed, and ones of no pattern.
func (t GenericType) shuffleMasks() (groups [3][]string) {
	n := t.Count
	patterns := []func(k int) int{
		func(k int) int { return k }, func(k int) int { return n - 1 - k }, func(k int) int { return k + k%2*n },
		func(k int) int { return k%(n/2) + k/(n/2)*n },
	}
	for _, p := range word.Permutes {
		patterns = append(patterns, func(k int) int { return p.Index(k, n) }, func(k int) int { return p.Index(k, n) % n })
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

// ShapesOfTypes returns the generic shapes for some scalars, narrowest first, and some vectors.
// Pointers are p0, of 64 bits.
func ShapesOfTypes(scalars, vectors []GenericType) []Shape {
	var rows []Shape
	for i, t := range scalars {
		g := GenericShapes{t, &rows}
		g.scalar()
		for _, narrow := range scalars[:i] {
			g.conversions("extensions", narrow)
		}
	}
	for _, t := range vectors {
		g := GenericShapes{t, &rows}
		g.vector()
		for _, other := range slices.Concat(scalars, vectors) {
			if other.Count == t.Count && other.Bits < t.Bits {
				g.conversions("vectors", other)
			}
			if other != t && other.Count*other.Bits == t.Count*t.Bits {
				g.add("shuffles", "%d:_("+other.String()+") = G_BITCAST %a:T")
			}
			if other.Bits == t.Bits && 2*other.Count == t.Count && other.Count > 1 {
				half := ":_(" + other.String() + ")"
				g.add("shuffles", "%d:T = G_CONCAT_VECTORS %a"+half+", %b"+half, "%d"+half+", %e"+half+" = G_UNMERGE_VALUES %a:T")
			}
		}
	}
	g := GenericShapes{GenericType{1, 64}, &rows}
	g.add("compares", slices.Concat(
		Each("%d:B = G_# %a:B, %b:B", "AND OR XOR AND OR"),
		[]string{"%t:B = G_CONSTANT i1 true\n%d:B = G_XOR %a:B, %t"})...)
	g.add("memory",
		g.constant("%t", 1, 2, 4, 8, 16, 24, -4)+"%d:_(p0) = G_PTR_ADD %p:_(p0), %t",
		"%d:_(p0) = G_PTR_ADD %p:_(p0), %i:T",
		"%d:_(p0) = G_INTTOPTR %a:T",
		"%d:T = G_PTRTOINT %a:_(p0)")
	return rows
}
