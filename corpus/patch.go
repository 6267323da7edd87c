package corpus

// A Patch says how a patched llc differed from its base in one run.
type Patch struct {
	Base LLC `json:"base"`
	// Functions were given to both builds, and on Differed of them the outputs were not the same.
	Functions int `json:"functions"`
	Differed  int `json:"differed"`
	// Unjudged is how many of those that differed got no verdict on the patched build.
	Unjudged int `json:"unjudged"`
	// Passes counts the functions on which each pass was the first to differ. Not every function is traced.
	Passes map[string]int `json:"passes"`
	// Failures are keyed by family; see [Finding].
	Failures map[string]*PatchFailure `json:"failures"`
}

// A PatchFailure counts the functions that fail in one way, by the builds on which they do.
type PatchFailure struct {
	OnlyPatched int `json:"only_patched"`
	OnlyBase    int `json:"only_base"`
	// Both leaves out wrong code, which nobody looks for where the outputs are the same.
	Both int `json:"both"`
	// Regression says that the patch is at fault, and Old why it is not. If neither is set while
	// OnlyPatched is, the run ended before it could tell.
	Regression bool   `json:"regression"`
	Old        string `json:"old,omitempty"`
	// Finding is the ID of a regression's finding, in a campaign.
	Finding string `json:"finding,omitempty"`
}

// Undecided reports whether the run ended before it could tell whether the patch is at fault.
func (f *PatchFailure) Undecided() bool { return f.OnlyPatched > 0 && !f.Regression && f.Old == "" }
