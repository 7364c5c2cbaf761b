# Copy to .github/workflows/sterling.yml, and put in the owner of your copy of Sterling's repository.
# A fork's pull request gets no secrets and cannot post, so it gets the rules, as annotations.
name: Sterling

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # With the history, Sterling indexes all of the code and not only the files that it fetches.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # The action keeps --cache-dir between runs.
      - uses: OWNER/sterling@v0.1.0
        id: sterling
        with:
          config-key: anthropic
          model: ${{ vars.STERLING_MODEL }}
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          fail-on: ${{ github.event_name == 'pull_request' && 'warning' || '' }}
      - uses: github/codeql-action/upload-sarif@v4
        if: github.event_name == 'push'
        with:
          sarif_file: ${{ steps.sterling.outputs.sarif }}
