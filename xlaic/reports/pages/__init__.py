"""The HTML pages. Each extends base.html, which holds the style, and may use the macros of parts.html."""

from jinja2 import Environment, PackageLoader, StrictUndefined

PAGES = Environment(loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
