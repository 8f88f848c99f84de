# Copy this to .github/workflows/. Set DATASET and RECIPES, and the repository variable BREAKME_GIT
# to the address of breakme's sources.
name: Verify the dataset

on:
  pull_request:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  DATASET: dataset
  RECIPES: repos

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Install breakme
        env:
          SOURCES: ${{ vars.BREAKME_GIT }}
        run: cargo install --locked --git "$SOURCES" breakme
      - name: Fetch the version before this change
        if: github.event_name == 'pull_request'
        uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: base
      - name: Show what changed
        run: |
          if [[ -d base/$DATASET ]]; then
            breakme diff "base/$DATASET" "$DATASET" --markdown | tee -a "$GITHUB_STEP_SUMMARY"
          fi
      - name: Check the records against the recipes
        run: |
          breakme verify "$DATASET" --recipes "$RECIPES" --annotations --junit verify.xml
      - name: Rerun all that changed, and a sample of the rest
        run: |
          chosen=(--sample 20 --seed "$GITHUB_RUN_NUMBER")
          if [[ -d base/$DATASET ]]; then
            chosen+=(--changed-since "base/$DATASET")
          elif [[ -d base ]]; then
            chosen=() # The whole dataset is new.
          fi
          breakme verify "$DATASET" --rerun "${chosen[@]}" --annotations --junit verify.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: verification
          path: verify.xml
