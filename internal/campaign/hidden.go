package campaign

import (
	"context"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/target"
)

// This file draws llc's hidden options, which switch on code that no pipeline runs by default.

// allHiddenOptions is the name under which Config.Without leaves out every hidden option.
const allHiddenOptions = "hidden-options"

const (
	// One draw in plainEvery has no option. The others have about optionsEach, or half of a short list.
	plainEvery, optionsEach = 3, 6
	// Without feedback, optionStretch functions in a row share a draw, so that it does not depend on their batch.
	optionStretch = 1024
)

// split returns a batch's parts, each with the hidden options for its functions. The first functions of a
// pipeline's first track get none, so a failure that needs no option is met without one.
func (plan *Plan) split(ctx context.Context, b *batch) (parts []*batch, err error) {
	if b.file != nil || len(b.numbers) == 0 {
		return []*batch{b}, nil
	}
	draw := func(number int) int {
		if plan.Feedback {
			return b.lo
		}
		return number / optionStretch
	}
	for rest := b.numbers; len(rest) > 0; {
		n, part := 1, *b
		for n < len(rest) && draw(rest[n]) == draw(rest[0]) {
			n++
		}
		if len(b.favourites) > 0 && b.turn%2 == 0 {
			part.options = b.favourites[b.turn/2%len(b.favourites)].options
		} else if stream := draw(rest[0]); stream > 0 || b.track != b.tracks[0] {
			if part.options, err = plan.drawOptions(ctx, b.pipeline, gen.Seeded(b.seed, ^(b.hash()+uint64(stream)))); err != nil {
				return nil, err
			}
		}
		part.numbers, rest = rest[:n], rest[n:]
		parts = append(parts, &part)
	}
	return parts, nil
}

// drawOptions returns some of a pipeline's hidden options, of those that every llc takes.
func (plan *Plan) drawOptions(ctx context.Context, p *pipeline, ch gen.Choices) (args []string, err error) {
	if ch.Intn(plainEvery) == 0 || slices.Contains(plan.Without, allHiddenOptions) {
		return nil, nil
	}
	options := p.target.HiddenOptions(p.Pipeline)
	for _, o := range options {
		choice, drawn := o.Choices[ch.Intn(len(o.Choices))], ch.Intn(max(len(options), 2*optionsEach)) < optionsEach
		drawn = drawn && !slices.Contains(plan.Without, optionName(choice))
		for i := 0; drawn && i < len(plan.llcs.asked()); i++ {
			if drawn, err = plan.llcs.asked()[i].LLC.Takes(ctx, choice); err != nil {
				return nil, err
			}
		}
		if drawn {
			args = append(args, choice)
		}
	}
	return args, nil
}

func optionName(arg string) string { return backend.ParseCommand([]string{arg})[0].Name }

// hasHiddenOption reports whether a pipeline can draw an option of this name.
func (p *pipeline) hasHiddenOption(name string) bool {
	return name == allHiddenOptions || slices.ContainsFunc(p.target.HiddenOptions(p.Pipeline), func(o target.HiddenOption) bool {
		return slices.ContainsFunc(o.Choices, func(choice string) bool { return optionName(choice) == name })
	})
}

// stillNeeded returns those of the options that a command has kept.
func stillNeeded(options, args []string) []string {
	command := backend.ParseCommand(args)
	return slices.DeleteFunc(slices.Clone(options), func(o string) bool { return !command.Has(optionName(o)) })
}
