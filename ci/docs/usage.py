"""Holds a command that is not run to what patlab, make and ci/ offer."""

import re
import subprocess
from functools import cache
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OPTIONS_OF_OTHER_TOOLS = {"--call-graph", "--per-thread"}


@cache
def help_of(*subcommand: str) -> str:
    return subprocess.check_output([ROOT / "build/patlab", *subcommand, "--help"], text=True)


def subcommands() -> list[str]:
    return re.findall(r"^  ([a-z-]+)  ", help_of().partition("Subcommands:")[2], re.MULTILINE)


def options_of(subcommand: str) -> dict[str, bool]:
    """Whether each takes a value."""
    found = re.findall(r"^  (?:-\w,)?(--[\w-]+)( \S)?", help_of(subcommand), re.MULTILINE)
    return {option: bool(value) for option, value in found}


def patlab_words(text: str) -> list[str]:
    """The subcommand and its arguments, also where the text leaves out `patlab` itself."""
    call = re.match(r"(?:sudo )?(?:build/)?patlab ([a-z].*)", text)
    words = re.split(r" [|>] ", call[1] if call else text)[0].split()
    return words if call or (" --" in text and words[0] in subcommands()) else []


def is_whole_call(text: str) -> bool:
    """`patlab detect TRACE` is, and `patlab detect --json` only names a command."""
    words = patlab_words(text)
    if not words or "patlab " not in text or words[0] not in subcommands():
        return False
    takes_value = options_of(words[0])
    has_operand = any(
        not word.startswith("-") and not takes_value.get(before) for before, word in pairwise(words)
    )
    return has_operand or "build/" in text or "Positionals:" not in help_of(words[0])


def unknown_words(text: str) -> list[str]:
    words = text.partition(" -- ")[0].split()
    options = [word for word in words if re.fullmatch(r"--[a-z-]+", word)]
    if call := patlab_words(text):
        if call[0] not in subcommands():
            return call[:1]
        return [option for option in options if option not in options_of(call[0])]
    if text.startswith("--"):
        known = OPTIONS_OF_OTHER_TOOLS.union(*map(options_of, subcommands()))
        return [option for option in options if option not in known]
    names = [word for word in words[1:] if re.fullmatch(r"[a-z][a-z/-]*", word)]
    if words[0] == "make":
        targets = re.findall(r"^([\w/-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
        return [name for name in names[:1] if name not in targets and "=" not in words[1]]
    if words[0] in ("ci/bench/run", "ci/programs/run"):
        parts = [file.stem for file in (ROOT / words[0]).parent.iterdir()]
        return [name for name in names if name not in parts]
    return words[:1] if re.match(r"\.?ci/", text) and not (ROOT / words[0]).exists() else []
