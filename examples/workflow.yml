# A GitHub Actions workflow: copy it to .github/workflows/patlab.yml. It builds patlab's package once, checks the
# patterns in four shards, and joins their results as JUnit. Outside a fork of patlab, set the repository's
# variable PATLAB_REPOSITORY to the OWNER/NAME that has patlab's sources.
name: patlab
on: [push, pull_request]
permissions:
  contents: read

env:
  DEBIAN_FRONTEND: noninteractive
  PATTERNS: "" # All of them.
  SEED: ${{ github.run_number }} # The shards of one check need the same.

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.PATLAB_REPOSITORY || github.repository }}
      - run: make package
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: build/patlab_*.deb

  check:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: package
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ./patlab_*.deb
      - name: Check
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          # shellcheck disable=SC2086 # A list of words.
          patlab check $PATTERNS --seed "$SEED" --shard "$SHARD/$SHARDS" --json >"shard-$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: runs-${{ matrix.shard }}
          path: runs

  merge:
    needs: [build, check]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: "{package,shard-*}"
          merge-multiple: true
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ./patlab_*.deb
      - name: Merge
        run: patlab merge shard-*.json --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: junit.xml
