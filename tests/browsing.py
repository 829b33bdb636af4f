"""Open pages in headless Chromium."""

from contextlib import contextmanager

#: Two frames: a change is drawn in the first.
DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def opened(tab, folder):
    """Fails on any console message, script error, or request for other than a file."""
    problems = []

    def report(problem):
        problems.append(str(problem))

    def block(route):
        report(route.request.url)
        route.abort()

    tab.route(lambda url: not url.startswith("file:"), block)
    tab.on("console", report)
    tab.on("pageerror", report)
    try:
        tab.goto((folder / "index.html").as_uri())
        tab.wait_for_selector("body[data-ready]")
        yield tab
        tab.evaluate(DRAWN)
    finally:
        tab.remove_listener("console", report)
        tab.remove_listener("pageerror", report)
        tab.unroute_all()
        assert problems == []
