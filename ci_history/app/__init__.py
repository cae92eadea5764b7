"""One use case a file: settings, a request and a clock go in, and a result comes out. Nothing here prints."""
