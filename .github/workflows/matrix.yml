# One job for each environment of matrix.yaml, merged into one report and compared with the last.
# Another sweeps the newest release against nightly.
name: matrix

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      jobs: ${{ steps.list.outputs.jobs }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - id: list
        env:
          GPU_RUNNER: ${{ vars.GPU_RUNNER }}
        run: |
          jobs=$(python .github/jobs.py macos nightly)
          echo "jobs=$jobs" >> "$GITHUB_OUTPUT"

  run:
    needs: plan
    name: ${{ matrix.job.environment }}
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.jobs) }}
    runs-on: ${{ matrix.job.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - env:
          FLAGS: ${{ matrix.job.flags }}
          NUMBER: ${{ strategy.job-index }}
        run: |
          read -ra flags <<< "$FLAGS"
          tf-harness run "${flags[@]}" --json "results/$NUMBER.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: results-${{ strategy.job-index }}
          path: results
          if-no-files-found: error

  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      # Nightly always has changes, which are there to be read. Only a sweep that stops fails.
      - run: |
          mkdir sweep
          tf-harness sweep latest nightly --json sweep/sweep.json --html sweep/index.html \
            --markdown "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
          jq --exit-status '.incomplete == []' sweep/sweep.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: sweep
          path: sweep

  report:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v7
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - uses: actions/cache/restore@v5
        with:
          path: last.json
          key: results-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: results-
      - name: Merge
        run: >-
          tf-harness import results/*.json --json report/results.json --html report/index.html
          --junit report/junit.xml --markdown "$GITHUB_STEP_SUMMARY"
      - name: Compare with the last run
        if: ${{ !cancelled() && hashFiles('last.json') != '' }}
        run: tf-harness diff last.json report/results.json --markdown "$GITHUB_STEP_SUMMARY"
      - id: keep
        if: ${{ !cancelled() }}
        run: cp report/results.json last.json
      - if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: last.json
          key: results-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: report
