import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """One thread for each test process, and one cache for all processes and runs.

    An answer key is kept under a hash of all that it depends on, so an old one is never used.
    """
    os.environ["OMP_NUM_THREADS"] = "1"
    os.environ["NMTKIT_CACHE"] = str(Path(__file__).parents[1] / ".tests_cache")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A file's tests share its fixtures, so one process takes them. Slow ones go to any."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if not item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    if not (chromium := next(filter(None, found), None)):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
