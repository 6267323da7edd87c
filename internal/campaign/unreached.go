package campaign

import (
	"slices"
	"strings"

	"mirfuzz/target"
)

// unreached names the pipelines that finished no batch in this run, or returns "".
// Targets that miss the same ones are named together: "x86: greedy, stock; arm, mips: all but coalescer".
func (s *schedule) unreached() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var lists []string
	targets := map[string][]string{}
	for _, t := range s.targets {
		var ran, left []string
		var of *target.Target
		for _, p := range t.pipelines {
			if of = p.target; p.finished {
				ran = append(ran, p.Name)
			} else {
				left = append(left, p.Name)
			}
		}
		list := strings.Join(left, ", ")
		switch {
		case len(left) == 0 || of == nil:
			continue
		case len(ran) == 0 && len(left) > 1:
			list = "all"
		case len(ran) > 0 && len(ran) < len(left):
			list = "all but " + strings.Join(ran, ", ")
		}
		if !slices.Contains(lists, list) {
			lists = append(lists, list)
		}
		targets[list] = append(targets[list], of.Name)
	}
	for i, list := range lists {
		lists[i] = strings.Join(targets[list], ", ") + ": " + list
	}
	return strings.Join(lists, "; ")
}
