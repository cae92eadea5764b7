"""The yardstick for sync: fetches and decodes each path in a file. `bare_loop.py URL FILE`."""

import sys
from pathlib import Path

import httpx

with httpx.Client(base_url=sys.argv[1]) as client:
    for path in Path(sys.argv[2]).read_text().split():
        client.get(path).json()
