"""Answers a worksheet in headless Chromium, and has the saved file marked."""

# Selenium is only partly typed.
# mypy: allow-untyped-calls

import json
import unittest

from browser_testing import BrowserTest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait


class Worksheet(BrowserTest):
    def test_saves_answers_that_get_full_marks(self) -> None:
        self.patlab("lab", "long-sleep", "--students", "2", "--out", "lab")
        self.browser.get((self.folder / "lab/students/student-2/worksheet.html").as_uri())
        key = json.loads((self.folder / "lab/key.json").read_text())
        for solution in key["students"][1]["traces"]:
            answer = self.browser.find_element(By.NAME, solution["trace"])
            choice = Select(answer.find_element(By.TAG_NAME, "select"))
            choice.select_by_visible_text(solution["pattern"])
            for culprit in solution["culprits"]:
                answer.find_element(By.TAG_NAME, "input").send_keys(f'"a", or {culprit["comm"]}')
        self.browser.find_element(By.TAG_NAME, "button").click()
        file = self.folder / "student-2.csv"
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: file.exists() and file.stat().st_size)
        self.assertRegex(self.patlab("lab", "grade", "lab", file), r"student-2 +4/4")
        self.assertEqual(self.browser.get_log("browser"), [])


if __name__ == "__main__":
    unittest.main()
