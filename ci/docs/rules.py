"""What a page leaves unsaid: who runs a command, where, and with what for its placeholders."""

import re

from page import Command

MAINTAINER = "a maintainer only: it builds, is long, or rewrites the checkout"
# Who runs what is not run from here, perhaps on other operands. The first match counts.
RUN_ELSEWHERE = {
    r"^make (install|package|validate)|^sudo apt install": "ci/install/run",
    r"--here|HERE=1": "ci/live/here.sh",
    r"--kernel|KERNEL=": "ci/live/kernels.sh",
    r"^source <\(patlab completion|\| source$": "ci/live/completion.sh",
    r"^make( test| check-patterns| check-live| build/patlab|$)|^ci/(live/|lint|rename-check)": ".ci/run",
    r"^(build/)?patlab check": "make check-patterns, for all cases at once",
    r"^ci/programs/run": "make check-programs",
    r"^ci/bench/run": "make bench",
    r"^make |^\.?ci/": MAINTAINER,
}
SECTIONS_RUN_ELSEWHERE = {
    "from-an-edit-to-a-regression-report": "ci/walkthrough",
    "4-add-its-runs-to-the-corpus": MAINTAINER,
}

NEEDS_ROOT = r"^(sudo|lttng|induce) |^perf record.* -a"
BOOTS_A_GUEST = r"patlab (shell|check|run(?!.* --replay)|sweep(?!.* --threshold))\b| --vm\b"
TOO_SLOW_FOR_A_QUICK_RUN = r" --(detector|counters|threshold) "
RUNS_UNTIL_CTRL_C = r" --pid 4242| --snapshot\b"
# From here on a block's output differs from run to run.
VARIES = r"patlab (run(?!.* --replay)|record|shell|lab grade)\b|^perf record"

# What to wait for on the terminal, and the key that then ends the command.
ENDED_BY_A_KEY = {r" --hold$": ("q ends", "q"), r" -- top$": ("PID", "q")}

SAMPLE = "traces/tuning/priority-inversion-induced-*"
PLACEHOLDERS = {
    "blame TRACE": "blame traces/tuning/blame-induced-disk-*.tar.zst",
    "TRACE": f"{SAMPLE}.tar.zst",
    "--tid N": f'--tid "$(jq ".truth.victims[0].tid" {SAMPLE}.json)"',
    "adapt run -- COMMAND": "adapt run -- timeout 14 ./server",  # It learns for 10 s.
    "COMMAND": "./server --selftest",
    "CORPUS": "traces",
    "PATTERN": "priority-inversion",
    "SPEC": "oom-kill",
    "KIND": "sched",
    "LAB": "week3",
    "ANSWERS": "handed-in",
}


def run_elsewhere_by(command: Command) -> str | None:
    runners = (who for pattern, who in RUN_ELSEWHERE.items() if re.search(pattern, command.text))
    return SECTIONS_RUN_ELSEWHERE.get(command.section) or next(runners, None)


def filled_in(span: str) -> str:
    text = re.sub(r"\[|\]|\.\.\.", "", span)
    for placeholder, value in PLACEHOLDERS.items():
        text = re.sub(rf"(?<= ){placeholder}(?= |$)", value, text)
    return text


def implied_status(command: Command) -> int:
    if said := re.search(r"exits (\d+)", command.comment):
        return int(said[1])
    if any(line.startswith("violated:") for line in command.shown):
        return 1
    refused = command.shown and command.shown[0].startswith("patlab: ") and not command.typed
    return 2 if refused else 0
