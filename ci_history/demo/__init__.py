"""A small simulated GitHub, behind an httpx transport. The demo, the tests and the benchmark use it."""

from ci_history.app.shared.settings import SIMULATED_API_URL

API_URL = SIMULATED_API_URL
