"""The HTML report. Each part of the page has a module that words and measures it, and a template that draws it."""
