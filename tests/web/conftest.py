import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import require_tool

PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    executable = require_tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=quiet)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a blocked resource, or a request to another host."""
    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        )
        local = ("http://127.0.0.1:", "file:", "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        yield page
    assert not faults
