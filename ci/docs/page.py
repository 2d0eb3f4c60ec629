"""Reads a Markdown page's commands, code spans and links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

GUEST_PROMPT = "guest:/out# "


@dataclass
class Command:
    text: str
    section: str = ""
    comment: str = ""
    shown: list[str] = field(default_factory=list)  # What the page says that it prints.
    typed: list[str] = field(default_factory=list)  # At the guest's prompt.


def shell_commands(block: str, section: str) -> list[Command]:
    lines = (f" {line}".partition(" # ") for line in block.replace("\\\n", "").splitlines())
    return [Command(text.strip(), section, comment) for text, _, comment in lines if text.strip()]


def console_commands(block: str, section: str) -> list[Command]:
    commands: list[Command] = []
    for line in block.splitlines():
        if line.startswith("$ "):
            commands.append(Command(line.removeprefix("$ "), section))
        elif line.startswith(GUEST_PROMPT):
            commands[-1].typed.append(line.removeprefix(GUEST_PROMPT))
        else:
            commands[-1].shown.append(line)
    return commands


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.blocks: list[list[Command]] = []
        self.spans: list[str] = []
        self.links: list[str] = []
        self.anchors: list[str] = []
        tokens = MarkdownIt().enable("table").parse(path.read_text())
        for previous, token in zip([None, *tokens], tokens):
            if token.type == "fence" and token.info in ("sh", "console"):
                read = shell_commands if token.info == "sh" else console_commands
                self.blocks.append(read(token.content, self.anchors[-1]))
            elif previous and previous.type == "heading_open":
                self.add_anchor("".join(child.content for child in token.children or []))
            for child in token.children or []:
                self.add_inline(child)

    def add_anchor(self, heading: str) -> None:
        """As GitHub names them."""
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        names = (f"{name}-{count}" if count else name for count in range(len(self.anchors) + 1))
        self.anchors.append(next(each for each in names if each not in self.anchors))

    def add_inline(self, token: Any) -> None:
        if token.type == "code_inline" and token.content not in self.spans:
            self.spans.append(token.content)
        elif token.type in ("link_open", "image"):
            self.links.append(token.attrs.get("href") or token.attrs["src"])

    def broken_links(self) -> Iterator[str]:
        """Those within the checkout. Other sites are not asked."""
        for link in map(urlsplit, self.links):
            target = self.path.parent / unquote(link.path) if link.path else self.path
            if link.scheme:
                continue
            if not target.exists() or (link.fragment and link.fragment not in Page(target).anchors):
                yield link.geturl()
