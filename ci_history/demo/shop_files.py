"""The made-up repository's workflow files."""

from ci_history.workflows.model import FOLDER

_STEPS = """\
    steps:
      - uses: actions/checkout@v5
      - name: Set up the toolchain and restore its cache
        uses: ./.github/actions/toolchain
      - name: Install dependencies
        run: make deps
      - name: Install browsers
        run: make browsers
      - name: Build
        run: make build
      - name: Run the tests with coverage
        run: make ${{ github.job }}
      - name: Upload test results and logs
        run: make reports
"""

_TESTS = f"""\
  lint:
    runs-on: ubuntu-latest
{_STEPS}
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu, windows, macos]
        python: ["3.11", "3.12", "3.13"]
    runs-on: ${{{{ matrix.system }}}}-latest
    timeout-minutes: 60
{_STEPS}"""

_CANCEL_OLDER = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
"""

_CI = f"""\
name: CI
on: pull_request

{_CANCEL_OLDER}
jobs:
{_TESTS}
  e2e:
    runs-on: ubuntu-latest
    timeout-minutes: 25
{_STEPS}
  package:
    runs-on: ubuntu-latest
    timeout-minutes: 20
{_STEPS}
  gpu:
    runs-on: [gpu, self-hosted]
    timeout-minutes: 60
{_STEPS}
  integration:
    runs-on: ubuntu-latest
    timeout-minutes: 15
{_STEPS}"""

_MAIN = f"""\
name: Main
on:
  push:
    branches: [main]

{_CANCEL_OLDER}
jobs:
{_TESTS}"""

_DEPLOY = """\
name: Deploy
on:
  push:
    branches: [main]

concurrency: production

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: production
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: make deploy
"""

_LABELER = """\
name: Labeler
on: pull_request

jobs:
  label:
    if: github.event.pull_request.head.repo.fork
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/labeler@v5
"""

_BY_NAME = {"ci": _CI, "main": _MAIN, "deploy": _DEPLOY, "labeler": _LABELER}
FILES = {f"{FOLDER}/{name}.yml": text.encode() for name, text in _BY_NAME.items()}

# This edit is there for `cihist review`: a limit that is too low, a group for everybody, and a sound first limit.
_EDITED_CI = (
    _CI.replace("timeout-minutes: 25", "timeout-minutes: 7")
    .replace("${{ github.workflow }}-${{ github.ref }}", "ci")
    .replace("  lint:\n", "  lint:\n    timeout-minutes: 15\n")
)
EDITED_FILES = FILES | {f"{FOLDER}/ci.yml": _EDITED_CI.encode()}
