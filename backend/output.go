package backend

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// readOutput gives each function of a set its part of what llc printed.
func (b *batch) readOutput(set []int, text string) {
	if b.readOnly || !ParseCommand(b.c.Args).PrintsMIR() {
		return
	}
	documents := Documents(text)
	for _, i := range set {
		name := b.c.File.Funcs[i].Name()
		b.outcomes[i] = Outcome{}
		if b.printed[i] = documents[name]; b.printed[i] == "" {
			b.outcomes[i] = unreadable(name, "llc's output lacks the function")
		}
	}
}

// Documents splits the MIR that llc has printed into each function's text, keyed by its name.
func Documents(text string) map[string]string {
	if strings.HasPrefix(text, "--- |") {
		_, text, _ = strings.Cut(text, "\n...\n")
	}
	documents := map[string]string{}
	for text != "" {
		document := text[:documentEnd(text)]
		text = text[len(document):]
		documents[mir.Entry(document).Get("name")] = document // llc prints the name first
	}
	return documents
}

// documentEnd returns where the first YAML document of a text ends.
func documentEnd(text string) int {
	const marker = "\n...\n"
	if end := strings.Index(text, marker); end >= 0 {
		return end + len(marker)
	}
	return len(text)
}

// parseOutput copies the document, so that a name kept from it does not keep the whole batch's output.
func parseOutput(name, document string) Outcome {
	file, err := mir.Parse("llc's output", strings.Clone(document))
	if err != nil {
		return unreadable(name, err.Error())
	}
	if f := file.Func(name); f != nil {
		return Outcome{Output: f}
	}
	return unreadable(name, "llc's output lacks the function")
}

func unreadable(name, why string) Outcome {
	f := &Failure{Kind: verdict.Inconclusive, Title: why, Func: name, message: "unreadable output"}
	f.sign()
	return Outcome{Failure: f}
}
