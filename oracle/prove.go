package oracle

// prove reports whether the output refines the input on every path.
func (c *comparison) prove() (Result, bool) { return Result{}, false }
