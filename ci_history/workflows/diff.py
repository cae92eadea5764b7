"""A unified diff that `git apply` takes, byte for byte."""

import difflib
import io
import re

_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')


def unified_diff(path: str, before: bytes, after: bytes) -> bytes:
    if before == after:
        return b""
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    # To git only a line feed ends a line, and a carriage return is part of its text.
    old_lines, new_lines = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    lines = [b"diff --git %b %b\n" % (old_name, new_name)]
    for line in difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, old_name, new_name):
        lines.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    return b"".join(lines)


def _quoted(name: str) -> bytes:
    """Git reads an unusual name as a C string."""
    plain = name.encode()
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % match[0][0], plain)
    return b'"%b"' % escaped if escaped != plain or b" " in plain else plain
