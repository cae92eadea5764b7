"""Stored history is classified again only when RULES_VERSION rises, so a change of the rules must raise it."""

import ast
import hashlib
import io
import re
import tokenize

from ci_history.store import versions

# Add a line for each new version, and change none.
FINGERPRINTS = {
    1: "c5c3b4feb544",
    2: "fb6257d433f0",
    3: "7e2921a24911",
    4: "83cf900b3d0e",
}

PACKAGE = versions.VIEWS.parent.parent
CLASSIFYING = "arrivals attempts from_files inferences job_names successions successors_by_key verdicts workflow_files"
ONLY_FOR_ADVICE = ("comparison", "deploys", "diff", "editor", "edits", "routes", "splices", "steps")
SOURCES = [
    *sorted((PACKAGE / "causes").glob("*.py")),
    *(PACKAGE / "store" / f"{name}.py" for name in CLASSIFYING.split()),
    *sorted(path for path in (PACKAGE / "workflows").glob("*.py") if path.stem not in ONLY_FOR_ADVICE),
]


def without_comments(source):
    lines = source.splitlines()
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column]
    for node in ast.walk(ast.parse(source)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring:
            lines[node.lineno - 1 : node.end_lineno] = [""] * (node.end_lineno - node.lineno + 1)
    return "\n".join(line.rstrip() for line in lines if line.strip())


def fingerprint():
    rules = [without_comments(path.read_text("utf-8")) for path in SOURCES]
    views = re.sub(r"--.*", "", versions.VIEWS.read_text("utf-8")).split()
    return hashlib.sha256(" ".join(rules + views).encode()).hexdigest()[:12]


def test_the_version_rises_with_the_rules():
    assert max(FINGERPRINTS) == versions.RULES_VERSION
    assert fingerprint() == FINGERPRINTS[versions.RULES_VERSION], "raise RULES_VERSION, and add this fingerprint"


def test_comments_are_no_part_of_the_rules():
    plain = without_comments("def f():\n    return 1\n")
    assert without_comments('def f():\n    """Why."""\n    # More.\n    return 1  # One.\n') == plain
    assert without_comments("def f():\n    return 2\n") != plain
