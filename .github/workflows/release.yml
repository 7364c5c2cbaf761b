# A tag such as v0.1.0 publishes the archives that action.yml and the CI examples download.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The older Linux runners give binaries that work with an older C library.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      STERLING_REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable
      - run: cargo install --locked --path . --root dist
      - name: Check the binary on the sample
        run: dist/bin/sterling examples/shop --replay examples/shop.recording.jsonl --output - | diff - QUALITY.sample.md
      - run: cp LICENSE dist/bin/ && tar -czf "sterling-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: sterling-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum sterling-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes sterling-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
