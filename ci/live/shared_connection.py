"""Four threads share one SQLite connection. Prints what their own clocks saw of its mutex."""

import json
import sqlite3
import threading
import time

QUERY = "SELECT length(hex(zeroblob(2000000)))"
ROUNDS = 20


def main() -> None:
    connection = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)
    working: list[float] = []
    elapsed: list[float] = []

    def ask() -> None:
        for _ in range(ROUNDS):
            began, used = time.monotonic(), time.thread_time()
            connection.execute(QUERY).fetchall()
            working.append(time.thread_time() - used)
            elapsed.append(time.monotonic() - began)

    threads = [threading.Thread(target=ask) for _ in range(4)]
    began = time.monotonic()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    witness = {
        "query_ms": 1000 * sum(working) / len(working),
        "waiting_share": 1 - sum(working) / sum(elapsed),
        "cpus_used": sum(working) / (time.monotonic() - began),
    }
    print(json.dumps(witness))


main()
