package oracle

// OptionsFor gives way to check.OptionsFor.
func OptionsFor([]string) Options { return Options{} }
