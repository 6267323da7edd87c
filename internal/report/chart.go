package report

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/verdict"
)

// The plot's edges within its SVG, which page.html makes 1000 by 200.
const plotLeft, plotRight, plotTop, plotBottom = 44, 970, 10, 174

// A chart plots findings against the time into the campaign at which each was first hit.
type chart struct {
	// All and Wrong are SVG paths, for all findings and for miscompiles.
	All, Wrong     string
	XTicks, YTicks []tick
}

type tick struct {
	At    int
	Label string
}

func (r *Report) chart() chart {
	end := 1.0
	for _, series := range r.campaign.State.Series {
		end = max(end, series.End())
	}
	var all, wrong []float64
	for _, f := range r.Findings {
		end = max(end, f.Seconds)
		all = append(all, f.Seconds)
		if f.Kind == verdict.Miscompile {
			wrong = append(wrong, f.Seconds)
		}
	}
	end = min(end, 1e9) // whatever a damaged file says, the axis has few ticks
	yStep := step(len(all), 5, []int{1, 2, 5, 10, 20, 50, 100, 200, 500})
	top := max(1, (len(all)+yStep-1)/yStep) * yStep
	x := func(seconds float64) int { return plotLeft + int(seconds/end*(plotRight-plotLeft)) }
	y := func(n int) int { return plotBottom - n*(plotBottom-plotTop)/top }
	steps := func(times []float64) string {
		slices.Sort(times)
		var path strings.Builder
		fmt.Fprintf(&path, "M%d %d", x(0), y(0))
		for i, t := range times {
			fmt.Fprintf(&path, "H%dV%d", x(t), y(i+1))
		}
		return fmt.Sprintf("%sH%d", &path, plotRight)
	}

	c := chart{All: steps(all), Wrong: steps(wrong)}
	for n := 0; n <= top; n += yStep {
		c.YTicks = append(c.YTicks, tick{y(n), number(n)})
	}
	xStep := step(int(end), 8, []int{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600})
	for s := 0; s <= int(end); s += xStep {
		c.XTicks = append(c.XTicks, tick{x(float64(s)), duration(float64(s))})
	}
	return c
}

// step returns the first of the round numbers that covers span in at most n steps, doubling the last if none does.
func step(span, n int, round []int) int {
	for _, s := range round {
		if s*n >= span {
			return s
		}
	}
	s := round[len(round)-1]
	for s*n < span {
		s *= 2
	}
	return s
}
