# A GitHub Actions workflow that tests each pull request to a fork of llvm-project against its base.
# Copy it to .github/workflows/, and set the repository variable MIRFUZZ_REPOSITORY to the OWNER/NAME
# of a repository that holds mirfuzz. It fails only for a bug that the base lacks.
name: Test the patch

on:
  pull_request:
    paths:
      - llvm/lib/CodeGen/**
      - llvm/lib/Target/**
      - llvm/include/llvm/CodeGen/**

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  TARGETS: AArch64;AMDGPU;RISCV;X86
  TESTS: llvm/test/CodeGen/X86

jobs:
  mirfuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      # A pull request is checked out as a merge, whose first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.MIRFUZZ_REPOSITORY }}
          path: mirfuzz
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: mirfuzz/go.mod
          cache-dependency-path: mirfuzz/go.sum
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: llc-${{ github.sha }}
          restore-keys: llc-

      - name: Install mirfuzz and the build tools
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy ccache clang lld ninja-build
          go -C mirfuzz install ./cmd/...

      # One build tree serves both, so the second build compiles only what the patch has changed.
      - name: Build llc without the patch, and with it
        run: |
          build() {
            git checkout -q "$1"
            cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON \
              -DLLVM_TARGETS_TO_BUILD="$TARGETS" -DLLVM_CCACHE_BUILD=ON -DLLVM_USE_LINKER=lld \
              -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
            ninja -C build llc
            install -D build/bin/llc "$2/bin/llc"
          }
          build "$GITHUB_SHA^1" base
          build "$GITHUB_SHA" patched

      - name: Fuzz the patch
        run: mirfuzz run --llc patched --base base --time 5m --out findings

      - name: Check the tests whose output the patch changes
        if: ${{ !cancelled() && hashFiles('patched/bin/llc') != '' }}
        run: mirfuzz check --llc patched --base base "$TESTS"

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: findings
