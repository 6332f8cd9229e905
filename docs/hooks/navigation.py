"""Expand the patterns in mkdocs.yml's `nav`, so that new pages find their own place."""

from fnmatch import fnmatchcase
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files

Nav = list[Any]  # of patterns, {title: page} and {title: Nav}


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = sorted(file.src_uri for file in files.documentation_pages())
    config.nav = expand(config.nav, pages, patterns_in(config.nav))


def patterns_in(entry: Any) -> list[str]:
    if isinstance(entry, str):
        return [entry]
    children = entry.values() if isinstance(entry, dict) else entry
    return [pattern for child in children for pattern in patterns_in(child)]


def expand(nav: Nav, pages: list[str], patterns: list[str]) -> Nav:
    """Give each page to the longest pattern that matches it, and drop empty sections."""

    def owner(page: str) -> str:
        return max((p for p in patterns if fnmatchcase(page, p)), key=len)

    expanded: Nav = []
    for entry in nav:
        if isinstance(entry, str):
            expanded += [page for page in pages if owner(page) == entry]
            continue
        ((title, target),) = entry.items()
        if content := target if isinstance(target, str) else expand(target, pages, patterns):
            expanded.append({title: content})
    return expanded
