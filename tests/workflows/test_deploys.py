import pytest

from ci_history.workflows.deploys import deploy_sign
from tests.histories import parsed

PLAIN = """
on: {push: {branches: [release]}}
jobs:
  test:
    runs-on: [self-hosted, gpu]
    steps:
      - run: cargo test --release  # This does not deploy.
      - uses: actions/upload-artifact@v4
      - run: curl -O https://example.com/releases/publish.tgz && npm publish --dry-run
      - name: Publish test results
        run: make report
"""
NEXT_LINE = PLAIN.count("\n") + 1


def sign(top, job=None, **others):
    return deploy_sign(parsed({"top": top, **others}), "acme/app", "top", job)


def test_harmless_words_are_no_sign():
    assert sign(PLAIN) is None


@pytest.mark.parametrize(
    "hint",
    [
        *[f"      - run: {script}" for script in ("npm publish", "git push", "terraform apply", "aws s3 sync")],
        *["permissions: write-all", "name: CD", "  b: {uses: other/repo/x.yml@v1}", "  b: {uses: ./missing}"],
    ],
)
def test_a_hint_is_named_with_its_line(hint):
    found = sign(PLAIN + hint)
    assert (found.line, found.is_certain) == (NEXT_LINE, False)
    assert f"may deploy (top:{NEXT_LINE} has" in found.clause


def test_calls_are_followed_even_in_a_circle_and_by_the_repositorys_name():
    top = PLAIN + "  b: {uses: acme/app/inner@main}"
    assert sign(top, inner=PLAIN + "  b: {uses: ./top}") is None
    assert sign(top, inner=PLAIN + "    environment: live").is_certain


def test_a_jobs_group_goes_by_that_job_alone():
    text = PLAIN + "  ship:\n    environment: live\n"
    assert (sign(text, "test"), sign(text, "ship").is_certain) == (None, True)
