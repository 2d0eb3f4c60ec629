"""Runs commands in a folder that stands for the reader's checkout, or in a guest."""

import io
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import pexpect
import rules
from page import Command
from usage import ROOT

HERE = Path(__file__).resolve().parent
DEADLINE = ["timeout", "--kill-after=10", "600"]
GUEST_PREFIX = shlex.split(os.environ.get("GUEST_PREFIX", ""))
NO_PUBLIC_TRACES = 77


@dataclass
class Ending:
    status: int
    output: str


def dialogue(command: Command) -> list[tuple[str, str]]:
    """What to wait for and what to type, for a command that needs a terminal."""
    if re.search(r"patlab shell(?!.* -- )", command.text):
        *lines, last = command.typed or ["exit"]
        return [(r"/out\S*# ", f"{line}\r") for line in [*(f"{x} || exit" for x in lines), last]]
    keys = rules.ENDED_BY_A_KEY.items()
    return [turn for pattern, turn in keys if re.search(pattern, command.text)]


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        self.environment = os.environ | {
            "HOME": str(folder),
            "XDG_CACHE_HOME": str(cache),
            "PATH": f"{ROOT}/build/bin:{os.environ['PATH']}",
            "LC_ALL": "C.UTF-8",
            "TERM": "xterm",
        }

    def call(self, words: list[str]) -> Ending:
        # Not a pipe, to which perf would write its recording.
        with TemporaryFile("a+", errors="replace") as output:
            status = subprocess.call(
                words,
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            output.seek(0)
            return Ending(status, output.read())

    def make_fixtures(self, command: Command) -> Ending:
        if shown_file := re.fullmatch(r"cat ([\w.-]+)", command.text):
            (self.folder / shown_file[1]).write_text("\n".join(command.shown) + "\n")
        return self.call([*DEADLINE, str(HERE / "fixtures"), *command.text.split()])

    def run(self, command: Command) -> Ending:
        prefix = GUEST_PREFIX if re.search(rules.BOOTS_A_GUEST, command.text) else []
        # A reader such as head may close the pipe early.
        options = [] if "| head" in command.text else ["-o", "pipefail"]
        words = [*prefix, *DEADLINE, "bash", *options, "-c", command.text]
        if not (turns := dialogue(command)):
            return self.call(words)
        words.insert(len(prefix) + 1, "--foreground")
        terminal = pexpect.spawn(
            words[0], words[1:], cwd=self.folder, env=self.environment, timeout=None
        )
        terminal.logfile_read = screen = io.BytesIO()
        for awaited, keys in turns:
            if terminal.expect([awaited, pexpect.EOF]) == 0:
                terminal.send(keys)
        terminal.expect(pexpect.EOF)
        terminal.close()
        output = re.sub(r"\x1b\[[\d;?]*\w", "", screen.getvalue().decode(errors="replace"))
        return Ending(terminal.status and (terminal.exitstatus or 1), output)

    def run_as_root_in_a_guest(self, commands: list[Command]) -> list[Ending]:
        out = Path(mkdtemp(dir=self.folder)) / "out"
        texts = [command.text for command in commands]
        script = str(HERE / "in-guest")
        files = [script, *set(re.findall(r"\./\w+|\bsysbench\b", " ".join(texts)))]
        guest = self.call(
            [*GUEST_PREFIX, "patlab", "shell", "--out", str(out)]
            + [f"--file={file}" for file in files]
            + ["--", "bash", script, rules.RUNS_UNTIL_CTRL_C, *texts]
        )
        results = [out / str(number) for number in range(len(commands))]
        return [
            Ending(int(status.read_text()), result.read_text(errors="replace"))
            if (status := result.with_suffix(".status")).exists()
            else Ending(-1, guest.output)
            for result in results
        ]
