"""Fixtures for the tests of the built programs."""

import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import Service  # noqa: E402


def services():
    with contextlib.ExitStack() as stack:

        def serve(*arguments, wait=True, **options):
            service = stack.enter_context(contextlib.closing(Service(*arguments, **options)))
            return service.start(wait)

        yield serve


@pytest.fixture
def serve():
    """serve(flags and maps...) starts a harness.Service, which ends with the test."""
    yield from services()


@pytest.fixture(scope="module")
def serve_module():
    """Likewise, for a service that the tests of one file share."""
    yield from services()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from viewer_page import start_chromium  # Selenium is slow to import

    with start_chromium(tmp_path_factory.mktemp("browser")) as chromium:
        yield chromium
