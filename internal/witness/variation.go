package witness

// A variation is a way in which a lifted function may depart from the plainest one.
type variation uint

const (
	noAsm variation = iota
	wideIntegers
	namedRegisters
	hiddenValues
	hiddenConstants
	otherUndefined
	splitBlocks
	wideOperations
	otherOperations
	returnedValue
	deadValues
	extraOutputs
	pressure
	outerLoop
	fewerInstrs
	otherConvention
)

// variations gives each one's name, and the percentage of functions that take it.
var variations = [...]struct {
	name    string
	percent int
}{
	noAsm:           {"arguments and stores in place of asm", 35},
	wideIntegers:    {"wide integers in place of vectors", 35},
	namedRegisters:  {"named registers", 35},
	hiddenValues:    {"values hidden by tied asm", 35},
	hiddenConstants: {"hidden constants", 40},
	otherUndefined:  {"other undefined values", 35},
	splitBlocks:     {"split blocks", 35},
	wideOperations:  {"operations at twice the width", 20},
	otherOperations: {"other operations and operand orders", 35},
	returnedValue:   {"a returned value", 50},
	deadValues:      {"dead values left dead", 20},
	extraOutputs:    {"more asm outputs", 15},
	pressure:        {"register pressure", 20},
	outerLoop:       {"an outer loop", 15},
	fewerInstrs:     {"instructions left out", 25},
	otherConvention: {"other conventions and attributes", 25},
}

// chooseVariations gives the first function none, and the second only noAsm.
func (l *lifter) chooseVariations(number int) {
	for v, row := range variations {
		l.takes[v] = number > 1 && l.random.IntN(100) < row.percent
	}
	l.takes[noAsm] = l.takes[noAsm] || number == 1 || len(l.banks) == 0
}

// may reports whether a variation is to be used here, which it is once in n times if the function takes it.
func (l *lifter) may(v variation, n int) bool { return l.takes[v] && l.random.IntN(n) == 0 }

func pick[T any](l *lifter, from ...T) T { return from[l.random.IntN(len(from))] }
