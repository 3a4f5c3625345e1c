name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 180
    env:
      TEST_EDITOR: desktop
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          # On Windows, older versions do not pass a terminal's pastes and answers on to a program.
          node-version: ${{ runner.os == 'Windows' && 22 || 20 }}
      - name: Test on Linux
        if: runner.os == 'Linux'
        # The agents' sandboxes need user namespaces, which Ubuntu restricts.
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap socat xvfb
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          xvfb-run -a npm test
      - name: Test
        if: runner.os != 'Linux'
        run: npm test
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: screenshots-${{ matrix.os }}
          path: .cache/screenshots
          include-hidden-files: true
