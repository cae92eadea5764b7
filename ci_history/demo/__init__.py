"""A small simulated GitHub, behind an httpx transport. The demo, the tests and the benchmark use it."""

API_URL = "https://api.github.example"
