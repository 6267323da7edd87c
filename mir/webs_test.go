package mir_test

import (
	"testing"

	"mirfuzz/mir"
)

func TestSplitWebsKeepsABundleWithItsHead(t *testing.T) {
	const text = `name: f
body: |
  bb.0:
    %0:gpr32 = BUNDLE {
      %0:gpr32 = COPY $w0
      %1:gpr32 = COPY internal %0
    }
    $w0 = COPY %0
`
	file, err := mir.Parse("test", text)
	if err != nil {
		t.Fatal(err)
	}
	f := file.Funcs[0]
	mir.SplitWebs(f, mir.NewGraph(f, func(*mir.Instr) bool { return false }))
	if file.String() != text {
		t.Errorf("it became\n%s", file)
	}
}
