# Copy this to .github/workflows/. Set the repository variable BREAKME_GIT to the address of breakme's sources.
name: Check the README

on:
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Install breakme
        env:
          SOURCES: ${{ vars.BREAKME_GIT }}
        run: cargo install --locked --git "$SOURCES" breakme
      - name: Follow the set-up instructions
        run: |
          breakme check --annotations
