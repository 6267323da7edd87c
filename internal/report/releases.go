package report

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/internal/catalogue"
)

// FailsOn lists the installed releases on which a finding's test fails in the same way, as "14-20, 22".
// It is "none" if the test has been tried and there are none, and "" if it has not been tried.
func (f Finding) FailsOn() string {
	if list := f.releasesWith("fails"); list != "" || len(f.Releases) == 0 {
		return list
	}
	return "none"
}

// PassesOn lists the installed releases that get a finding's test right.
func (f Finding) PassesOn() string { return f.releasesWith("fixed") }

func (f Finding) releasesWith(status string) string {
	var majors []int
	for version, s := range f.Releases {
		first, _, _ := strings.Cut(version, ".")
		if major, err := strconv.Atoi(first); err == nil && s == status {
			majors = append(majors, major)
		}
	}
	slices.Sort(majors)
	return catalogue.Ranges(majors)
}
