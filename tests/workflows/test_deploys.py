import pytest

from ci_history.workflows.deploys import deploys
from ci_history.workflows.parse import parse_workflow

PLAIN = """
on: {push: {branches: [release]}}
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy: {matrix: {os: [ubuntu-latest]}}
    steps:
      - run: cargo test --release  # This does not deploy.
      - uses: actions/upload-artifact@v4
"""


def verdict(top, **others):
    return deploys({path: parse_workflow(text.encode()) for path, text in {"top": top, **others}.items()}, "top")


def test_a_plain_workflow_does_not_deploy():
    assert verdict(PLAIN) is False
    assert deploys({}, "top") is None


@pytest.mark.parametrize(
    "hint",
    [
        *[f"      - run: {script}" for script in ("npm publish", "git push", "terraform apply", "aws s3 sync")],
        *[f"    env: {{A: '${{{{ {token} }}}}'}}" for token in ("secrets.KEY", "toJSON(secrets)", "github.token")],
        *["permissions: write-all", "    permissions: {id-token: write}", "name: CD", "  b: {runs-on: our-box}"],
        *["  b: {uses: other/repo/x.yml@v1}", "  b: {uses: ./missing}", "  b: {uses: ./top, secrets: inherit}"],
    ],
)
def test_a_hint_leaves_it_open(hint):
    assert verdict(PLAIN + hint) is None


@pytest.mark.parametrize(("old", "new"), [("branches", "tags"), ("push", "release"), ("ubuntu-latest", "gpu")])
def test_tags_releases_and_own_runners_leave_it_open(old, new):
    assert verdict(PLAIN.replace(old, new)) is None


def test_calls_are_followed_even_in_a_circle():
    top = PLAIN + "  b: {uses: ./inner}"
    assert verdict(top, inner=PLAIN + "  b: {uses: ./top}") is False
    assert verdict(top, inner=PLAIN + "    environment: live") is True


@pytest.mark.parametrize(("system", "expected"), [("ubuntu", False), ("gpu", None)])
def test_a_label_may_be_made_of_a_matrix_value_and_an_ending(system, expected):
    assert verdict(PLAIN.replace("ubuntu-latest", system).replace("os }}", "os }}-latest")) is expected
