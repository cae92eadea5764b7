"""cihist: why GitHub Actions runs were cancelled. The commands and SQL views are public; this API is not."""

__version__ = "0.1.0"
