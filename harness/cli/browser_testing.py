"""What the tests in headless Chromium share. Their first argument is the patlab program."""

# Selenium is only partly typed.
# mypy: allow-untyped-calls

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PATLAB = Path(sys.argv.pop(1)).resolve()
TUNING = Path(__file__).resolve().parents[2] / "traces" / "tuning"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1400,1100"""


class BrowserTest(unittest.TestCase):
    folder: Path
    browser: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        options = webdriver.ChromeOptions()
        for flag in FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(cls.folder)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        driver = shutil.which("chromedriver") or sys.exit("chromedriver is not installed")
        cls.browser = webdriver.Chrome(service=Service(driver), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def patlab(self, *arguments: str | Path) -> str:
        command = [PATLAB, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, timeout=120, check=False
        )
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return done.stdout.decode()
