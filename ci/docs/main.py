"""Gives each command and link of each page a line, with what became of it."""

import os
import re
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

import rules
import usage
from page import Command, Page
from scratch import NO_PUBLIC_TRACES, Ending, Scratch

VERDICTS = {
    "PASS": "ran as the page says",
    "FAIL": "did not",
    "SKIP": "need a guest, much time or public traces",
    "OTHER": "are left to another script or to a maintainer",
    "NAMED": "only name a command or an option, which exists",
    "TOOL": "only name another tool",
}
OURS = r"(make|\.ci/run)( (?!-)|$)|ci/\S*[^/\s]( |$)|source <\(patlab"
ANOTHER_TOOL = r"(perf|lttng|trace-cmd|sysbench|induce) |[a-z][\w-]+( \w+)* --?[a-zA-Z]"


@dataclass
class Result:
    verdict: str
    text: str
    note: str = ""


def missing_lines(shown: list[str], output: str, varies: bool) -> list[str]:
    """Of output that varies, only the last line counts, and without its numbers."""
    wanted = [line for line in shown if line.strip() not in ("", "...")]
    if varies:
        wanted = [re.sub(r"\d+", "N", line) for line in wanted[-1:]]
        output = re.sub(r"\d+", "N", output)
    printed = iter(line.rstrip() for line in output.splitlines())
    return [line for line in wanted if line not in printed][:1]


def judged(command: Command, ending: Ending, varies: bool) -> Result:
    if ending.status != (status := rules.implied_status(command)):
        fault = f"It ended with status {ending.status}, not {status}."
    elif missing := missing_lines(command.shown, ending.output, varies):
        fault = f"It did not print: {missing[0]}"
    else:
        return Result("PASS", command.text)
    return Result("FAIL", command.text, "\n".join([fault, *ending.output.splitlines()[-40:]]))


def not_run(verdict: str, text: str, note: str = "") -> Result:
    if unknown := usage.unknown_words(text):
        return Result("FAIL", text, f"There is no {', '.join(unknown)}.")
    return Result(verdict, text, note)


class Reader:
    """Follows one page from top to bottom, in one folder."""

    def __init__(self, scratch: Scratch, quick: bool) -> None:
        self.scratch = scratch
        self.quick = quick

    def follow(self, page: Page) -> Iterator[Result]:
        for link in page.broken_links():
            yield Result("FAIL", link, "The link leads nowhere.")
        for block in page.blocks:
            yield from self.follow_block(block)
        for span in page.spans:
            if usage.is_whole_call(span) or (re.match(OURS, span) and not is_data(span)):
                yield from self.follow_block([Command(rules.filled_in(span))])
            elif usage.patlab_words(span) or re.match(r"--[a-z]", span):
                yield not_run("NAMED", span)
            elif re.match(ANOTHER_TOOL, span):
                yield Result("TOOL", span)

    def follow_block(self, block: list[Command]) -> Iterator[Result]:
        needs_root = any(re.search(rules.NEEDS_ROOT, command.text) for command in block)
        varies = False
        lacking = ""  # Why an earlier command did not make what the later ones read.

        def place(command: Command) -> str:
            if rules.run_elsewhere_by(command):
                return "elsewhere"
            if re.search(rules.BOOTS_A_GUEST, command.text):
                return "beside a guest"
            return "in a guest" if needs_root else "host"

        for where, group in groupby(block, place):
            for_the_guest = []
            for command in group:
                varies = varies or bool(re.search(rules.VARIES, command.text))
                if where == "elsewhere":
                    yield not_run("OTHER", command.text, f"by {rules.run_elsewhere_by(command)}")
                elif lacking or (self.quick and (where != "host" or is_slow(command))):
                    yield not_run("SKIP", command.text, lacking or "--no-guest")
                    if " --out " in command.text:
                        lacking = "--no-guest"
                elif (made := self.scratch.make_fixtures(command)).status:
                    verdict = "SKIP" if made.status == NO_PUBLIC_TRACES else "FAIL"
                    yield not_run(verdict, command.text, made.output.strip())
                elif where == "in a guest":
                    for_the_guest.append(command)
                else:
                    yield judged(command, self.scratch.run(command), varies)
            if for_the_guest:
                endings = self.scratch.run_as_root_in_a_guest(for_the_guest)
                yield from (judged(*pair, varies=True) for pair in zip(for_the_guest, endings))


def is_slow(command: Command) -> bool:
    return bool(re.search(rules.TOO_SLOW_FOR_A_QUICK_RUN, command.text))


def is_data(span: str) -> bool:
    return (path := usage.ROOT / span).is_dir() or (path.exists() and not os.access(path, os.X_OK))


def main() -> int:
    parser = ArgumentParser(prog="ci/docs/run")
    parser.add_argument(
        "--no-guest", action="store_true", help="leave out what needs a guest or is slow"
    )
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="default: all")
    arguments = parser.parse_args()
    pages = arguments.pages or [usage.ROOT / "README.md", *sorted(usage.ROOT.glob("docs/**/*.md"))]
    if missing := [str(page) for page in pages if not page.is_file()]:
        parser.error(f"no such page: {', '.join(missing)}")

    def follow(path: Path) -> list[Result]:
        with TemporaryDirectory(prefix="patlab-docs-") as folder:
            return list(Reader(Scratch(Path(folder)), arguments.no_guest).follow(Page(path)))

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count() if arguments.no_guest else 1) as pool:
        for path, results in zip(pages, pool.map(follow, pages)):
            print("==", str(path).removeprefix(f"{usage.ROOT}/"))
            counts.update(result.verdict for result in results)
            for result in results:
                if result.verdict == "FAIL":
                    print(f"FAIL  {result.text}\n{indent(result.note, ' ' * 8)}")
                elif result.verdict != "NAMED" or not result.text.startswith("--"):
                    note = result.note and f"  ({result.note})"
                    print(f"{result.verdict:5} {result.text}{note}")
            sys.stdout.flush()
    for verdict, meaning in VERDICTS.items():
        print(f"{counts[verdict]:4} {verdict:5} {meaning}")
    return 1 if counts["FAIL"] else 0


if __name__ == "__main__":
    sys.exit(main())
