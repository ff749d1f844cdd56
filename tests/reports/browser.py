"""The Chromium on PATH, with its own background traffic off."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

PATH = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=PATH, args=QUIET)
