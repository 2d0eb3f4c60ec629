"""Opens each kind of report in headless Chromium. Its argument is the patlab program."""

# Selenium is only partly typed.
# mypy: allow-untyped-calls

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from browser_testing import TUNING, BrowserTest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait


class Reports(BrowserTest):
    def tearDown(self) -> None:
        self.assertEqual(self.browser.get_log("browser"), [])
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        urls = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"].startswith("file:")
        ]
        page = self.page().as_uri()
        self.assertIn(page, urls)
        self.assertEqual([url for url in urls if not url.startswith((page, "data:", "blob:"))], [])

    def page(self) -> Path:
        return self.folder / f"{self.id()}.html"

    def open(self, *arguments: str | Path) -> None:
        self.patlab("report", *arguments, "--out", self.page())
        self.browser.get(self.page().as_uri())
        self.assertNotRegex(self.find("main").get_attribute("innerHTML"), "NaN|undefined")

    def open_result(self, *command: str) -> None:
        (self.folder / "result.json").write_text(self.patlab(*command, "--json"))
        self.open("result.json")

    def find(self, selector: str) -> Any:
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def press(self, label: str) -> None:
        self.browser.find_element(By.XPATH, f"//button[.='{label}']").click()

    def words(self) -> list[str]:
        """Of the first picture."""
        script = "return [...arguments[0].querySelectorAll('text')].map(t => t.textContent)"
        return list(self.browser.execute_script(script, self.find("figure svg")))

    def zooms(self) -> None:
        self.press("Show all")
        whole = self.words()
        self.press("Zoom in")
        self.assertNotEqual(self.words(), whole)
        self.press("Zoom out")
        self.assertEqual(self.words(), whole)

    def follow(self, selector: str, title: str) -> None:
        self.find(selector).click()
        WebDriverWait(self.browser, 30, 0.02).until(lambda browser: title in browser.title)

    def save(self, name: str) -> list[str]:
        """The words in the first picture's file, which has to be well-formed."""
        file = self.folder / f"{name}.svg"
        file.unlink(missing_ok=True)
        self.press("Save as SVG")
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: file.exists() and file.stat().st_size)
        return list(ElementTree.parse(file).getroot().itertext())

    def unpack(self, stem: str, name: str) -> Path:
        run, label = self.folder / name, next(TUNING.glob(f"{stem}-*.json"))
        (run / "trace").mkdir(parents=True)
        archive = label.with_suffix(".tar.zst")
        subprocess.run(["tar", "-xf", archive, "-C", run / "trace"], check=True, timeout=60)
        (run / "truth.json").write_text(json.dumps(json.loads(label.read_text())["truth"]))
        return run

    def test_pattern(self) -> None:
        self.open("priority-inversion")
        self.patlab("report", "priority-inversion", "--out", "direct.svg")
        self.save("priority-inversion")
        saved, direct = (self.folder / f for f in ("priority-inversion.svg", "direct.svg"))
        self.assertEqual(saved.read_text(), direct.read_text().strip())

        def ticks() -> list[float]:
            return [float(word) for word in self.words() if re.fullmatch(r"[\d.]+", word)]

        frame, before = self.find(".frame"), ticks()
        on_victim = (0, -int(frame.size["height"] * 0.22))
        ActionChains(self.browser).move_to_element_with_offset(frame, *on_victim).perform()
        self.assertRegex(self.find("#tooltip").text, r"(?s)real-time 30.*at [\d.]+ ms")
        wheel = ActionChains(self.browser).key_down(Keys.CONTROL)
        wheel.scroll_from_origin(ScrollOrigin.from_element(frame, *on_victim), 0, -100)
        wheel.key_up(Keys.CONTROL).perform()
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: ticks() != before)
        zoomed = ticks()
        self.assertLess(zoomed[1] - zoomed[0], before[1] - before[0])
        drag = ActionChains(self.browser, duration=20).move_to_element_with_offset(
            frame, *on_victim
        )
        drag.click_and_hold().move_by_offset(-300, 0).release().perform()
        self.assertGreater(ticks()[0], zoomed[0])

    def test_names_stay_text(self) -> None:
        run = self.unpack("priority-inversion-induced", "hostile")
        truth = json.loads((run / "truth.json").read_text())
        names = {
            truth["victims"][0]["comm"]: b'</script><b>"&',
            truth["culprits"][0]["comm"]: b"\x1b[2J\xff<!--",
        }
        for stream in run.glob("trace/lttng/kernel/events_*"):
            data = stream.read_bytes()
            for old, new in names.items():
                data = re.sub(f"(?s){old}\0.{{7}}".encode(), new.ljust(16, b"\0"), data)
            stream.write_bytes(data)
        trace = (run / "trace").rename(run / "<b>&amp;")
        self.open(trace)
        self.assertEqual(self.browser.find_elements(By.TAG_NAME, "b"), [])
        self.assertEqual(self.browser.title, str(trace))
        self.patlab("report", trace, "--out", "hostile.svg")
        direct = ElementTree.parse(self.folder / "hostile.svg").getroot().itertext()
        for words in (
            self.words(),
            self.save("priority-inversion"),
            direct,
            [self.find("pre").text],
        ):
            text = " ".join(words)
            self.assertIn('</script><b>"&', text)
            self.assertIn(r"\x1b[2J\xff<!--", text)
        self.zooms()

    def test_check(self) -> None:
        cases = []
        for variant, verdict in (("induced", "PASS"), ("control", "PASS"), ("near-miss", "SKIP")):
            case: dict[str, Any] = {"pattern": "long-sleep", "variant": variant, "form": ""}
            case |= {"verdict": verdict, "reason": "<b>why", "reproduce": "patlab run"}
            case |= {"seed": 1, "retakes": 0, "disturbed": False, "elapsed_ns": 1, "parameters": {}}
            if verdict == "PASS":
                run = self.unpack(f"long-sleep-{variant}", f"check/long-sleep/{variant}")
                case |= json.loads(self.patlab("detect", run, "--json"))
                case["truth"] = json.loads((run / "truth.json").read_text())
            cases.append(case)
        check = {"format": 1, "command": "check", "seed": 1, "planned": 3, "elapsed_ns": 3}
        text = json.dumps(check | {"machine": "", "cases": cases})
        (self.folder / "check/check.json").write_text(text)
        self.open("check")
        self.assertEqual(self.find(".matrix").text.count("●"), 1)
        self.follow("a[data-tone=PASS]", "long-sleep induced: PASS")
        self.assertIn("Control: nothing found", self.words())
        self.zooms()
        self.follow("a.back", "Check: 2 PASS, 0 FAIL, 1 SKIP")
        self.follow("a[data-tone=SKIP]", "long-sleep near-miss: SKIP")
        self.assertIn("<b>why", self.find("main").text)

    def test_intensity_sweep(self) -> None:
        self.patlab("sweep", "branch-mispredicts", "--values", "100000", "--out", "sweep")
        self.open("sweep")
        self.assertIn("steps", self.words())
        self.zooms()
        self.follow("a[data-tone]", "steps=")

    def small_corpus(self) -> str:
        corpus = self.folder / "corpus"
        if not corpus.exists():
            (corpus / "tuning").mkdir(parents=True)
            (corpus / "shared").symlink_to(TUNING.parent / "shared")
            for file in TUNING.glob("long-sleep-*"):
                shutil.copy(file, corpus / "tuning")
        return str(corpus)

    def test_threshold_sweep(self) -> None:
        self.open_result(
            "sweep", "long-sleep", "--threshold", "main", "--corpus", self.small_corpus()
        )
        self.assertIn("in use", self.words())
        self.zooms()

    def test_validation(self) -> None:
        self.open_result("validate", self.small_corpus())
        self.assertIn("Recall", self.words())
        self.follow("td a", "tuning/long-sleep-")

    def test_critical_path(self) -> None:
        self.open("critical-path")
        self.assertIn("Time along the path (ms)", self.words())
        self.zooms()

    def test_locks(self) -> None:
        self.open("asymmetric-contention", "--locks")
        self.assertIn("long-hold", self.words())
        self.assertRegex(self.words()[1], "^16 of the trace's 16 locks")
        self.zooms()

    def test_adapt(self) -> None:
        series: dict[str, Any] = {"parent": "serve", "child": "read", "kind": "syscall"}
        series |= {"measure": "duration", "baseline_ms": 2, "spread": 0, "calls": 9, "variation": 0}
        series |= {"probe": "", "binary": "", "build_id": "", "syscalls": [], "tracepoints": []}
        profile = {"snapshot_ms": 1, "period_ms": 100, "stacks": "unwound", "pairs_seen": 1}
        rules = {"beta": 0.3, "on": 0.6, "off": 0.3, "confidence": 0.99, "min_change": 0.4}
        rules |= {"stale_after": 240, "both_ways": False, "published": False}
        head = {"format": 1, "clock": "monotonic", "rules": rules}
        lines: list[dict[str, Any]] = [head | {"profile": profile | {"series": [series]}}]
        for period in range(1, 51):
            point = (
                [9, 2, 1.4, 2.9, 0.7, "slower"] if 30 < period <= 40 else [2, 2, 1.4, 2.9, 0, ""]
            )
            lines.append({"end_ns": period * 10**8, "points": [point]})
        lines[33]["switches"] = [{"series": 0, "on": True, "reason": "too slow"}]
        lines[44]["switches"] = [{"series": 0, "on": False, "reason": "calm"}]
        log = self.folder / "decisions.jsonl"
        log.write_text("".join(json.dumps(line) + "\n" for line in lines))
        subprocess.run(["zstd", "-q", log], check=True, timeout=60)
        self.open("decisions.jsonl.zst")
        self.assertLessEqual({"serve > read", "tracing on", "99% forecast band"}, set(self.words()))
        self.assertIn("3.30 s serve > read on too slow", self.find("table").text)
        self.zooms()

    def test_blame(self) -> None:
        self.open("blame")
        self.assertRegex(self.words()[1], r"The first suspect is step<\d+>")
        self.zooms()


if __name__ == "__main__":
    unittest.main()
