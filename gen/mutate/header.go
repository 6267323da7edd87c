package mutate

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// reserve gives f the reserved registers that the target's header names, where f has none or only
// a placeholder. Instruction selection would have chosen them, and a spill is bad code without them:
// a test that never spills may leave them out, but its mutants may not.
func reserve(t *target.Target, f *mir.Func) {
	for _, header := range t.Header {
		key := header[0]
		for line := range strings.Lines(header[1]) {
			name, value, isReg := strings.Cut(strings.TrimSpace(line), ": '$")
			if !isReg {
				continue
			}
			if field := f.Field(key); field != nil {
				if own := mir.Entry(field.Text).Get(name); own != "" && t.Phys(own) != nil && t.Phys(own).Role == target.Data {
					continue
				}
			}
			f.SetEntry(key, name, "'$"+value)
		}
	}
}
