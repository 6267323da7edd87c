package campaign

import (
	"strings"
	"testing"
)

func TestAPanicSaysWhereItHappened(t *testing.T) {
	var empty []error
	err := contain(func() error { return empty[len(t.Name())] })
	if err == nil || !strings.Contains(err.Error(), "index out of range") || !strings.Contains(err.Error(), "(contain_test.go:10)") {
		t.Errorf("got %v", err)
	}
}
