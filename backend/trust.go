package backend

import "context"

type trustKey struct{}

// Trust returns a context in which llc may be given these options, whatever they do. Pass it only
// what the user typed, never what was read from a file.
func Trust(ctx context.Context, args []string) context.Context {
	return context.WithValue(ctx, trustKey{}, trusted(ctx).With(ParseCommand(args)...))
}

func trusted(ctx context.Context) Command {
	c, _ := ctx.Value(trustKey{}).(Command)
	return c
}
