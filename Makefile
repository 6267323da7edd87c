GO ?= go

.PHONY: build run test lint bench bench-peers bench-known bench-feedback bench-planted bench-reduce

build:
	$(GO) build -o bin/ ./cmd/...

# mirfuzz exits with 1 when it finds a bug, which here is success.
run: build
	scripts/setup run
	bin/mirfuzz run --time 60s --out mirfuzz-out $(ARGS) || [ $$? -eq 1 ]

test: build
	scripts/setup test
	$(GO) test -timeout 14m ./...

lint:
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(GO) vet ./...
	GOOS=darwin $(GO) build ./...
	golangci-lint run ./...

# Campaigns against bare llc. It takes half an hour, and wants two idle cores.
bench: build
	scripts/setup test
	$(GO) test ./internal/campaign -run '^$$' -bench Speed -benchtime 1x -timeout 1h $(ARGS)

# Needs csmith, libcsmith-dev, and llc, llvm-stress and clang 14, 16 and 22.
bench-peers:
	$(GO) run ./tools/fuzzbench $(ARGS) peers

# Needs llc 14, 16 and 22.
bench-known:
	$(GO) run ./tools/fuzzbench $(ARGS) known

bench-feedback:
	$(GO) run ./tools/fuzzbench $(ARGS) feedback

# Needs llvm-19-dev, libzstd-dev and clang. It takes about an hour, and wants two idle cores.
bench-planted: build
	$(GO) run ./tools/plantbench $(ARGS)

# Needs MIR_CASES, llc and llvm-reduce 16 and 22, llc 19 and C-Vise.
bench-reduce: build
	$(GO) run ./tools/reducebench -mirreduce bin/mirreduce $(ARGS)
