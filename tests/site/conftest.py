"""The built site, and a headless Chromium that can reach only the test's own server."""

import functools
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

ROOT = Path(__file__).parents[2]
CHROMIUM_OPTIONS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
# Each page indexes the whole site as it loads. Only the search's own test needs to wait for that.
EMPTY_INDEX = {"config": {"lang": ["en"], "pipeline": [], "fields": {}}, "docs": []}


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(*modules):
    if missing := [name for name in modules if find_spec(name) is None]:
        unavailable(f'the site\'s tests need {", ".join(missing)}: pip install -e ".[dev]"')


class Files(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requested.append(self.path)

    def log_error(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Files, directory=folder)
    ) as server:
        server.url, server.requested = f"http://127.0.0.1:{server.server_port}/", []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def serve():
    """`serve(folder)` serves a folder until the test ends."""
    with ExitStack() as stack:
        yield lambda folder: stack.enter_context(serving(folder))


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The strict build, served from a subfolder as GitHub Pages does."""
    require("material", "mkdocstrings")
    folder = tmp_path_factory.mktemp("www") / "project"
    build = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert (folder / "index.html").exists(), build.stderr
    with serving(folder.parent) as server:
        yield SimpleNamespace(url=f"{server.url}project/", folder=folder, build=build)


# Not for the whole session: Playwright's event loop would be in the way of the notebooks' tests.
@pytest.fixture(scope="module")
def browser():
    require("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        names = [
            "chromium",
            "google-chrome",
            "chromium-browser",
            playwright.chromium.executable_path,
        ]
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            unavailable(
                "the site's tests need Chromium: install it, or `playwright install chromium`"
            )
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_OPTIONS)


@pytest.fixture
def visit(browser):
    """`visit(url)` opens a page. The test fails if anything is left in `page.problems`."""
    pages = []

    def open_page(url, *, width=1280, scheme="light", search=False):
        page = browser.new_page(
            viewport={"width": width, "height": 800}, color_scheme=scheme, reduced_motion="reduce"
        )
        pages.append(page)
        page.problems = problems = []

        def refuse(route):
            problems.append(f"request to another host: {route.request.url}")
            route.abort()

        def note_error(message):
            if message.type == "error":
                problems.append(f"console error: {message.text} ({message.location['url']})")

        origin = f"http://{urlsplit(url).netloc}"
        page.context.route(re.compile(f"^(?!{re.escape(origin)}/)"), refuse)
        if not search:
            page.route(
                f"{origin}/**/search_index.json", lambda route: route.fulfill(json=EMPTY_INDEX)
            )
        page.on("console", note_error)
        page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert [problem for page in pages for problem in page.problems] == []
