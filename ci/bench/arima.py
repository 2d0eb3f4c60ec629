#!/usr/bin/python3
"""Compares patlab's ARIMA with statsmodels.

arima.py reference    prints harness/stats/arima_reference.json
arima.py race TOOL    times both on 500 series; TOOL is build/bin/time-arima
"""

import json
import math
import subprocess
import sys
import tempfile
import time
import warnings
from typing import Any

import numpy as np
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.arima_process import ArmaProcess
from statsmodels.tsa.stattools import kpss

Case = dict[str, Any]

# Autoregressive lags, differences, moving-average lags.
PROCESSES: list[tuple[list[float], int, list[float]]] = [
    ([0.7], 0, []),
    ([], 0, [0.6]),
    ([0.6], 0, [0.4]),
    ([], 1, [-0.5]),
    ([0.5, -0.4], 0, []),
    ([0.6], 1, [0.3]),
    ([], 2, [-0.4]),
    ([0.9, -0.5], 0, [0.4, 0.3]),
    ([0.3, 0.2, -0.4], 0, []),
]
FITTED = 200
LATER = 20
SERIES = 500
LEAST_LEAD = 10


def simulate(number: int, fitted: int, gaps: float = 0) -> Case:
    ar, differences, ma = PROCESSES[number % len(PROCESSES)]
    random = np.random.default_rng(number)
    values = ArmaProcess.from_coeffs(ar, ma).generate_sample(
        fitted + LATER, distrvs=random.standard_normal, burnin=100
    )
    for _ in range(differences):
        values = np.cumsum(values)
    values = np.round(values + 10, 3)
    values[2:][random.random(len(values) - 2) < gaps] = np.nan
    series = [None if math.isnan(value) else value for value in values]
    order = [len(ar), differences, len(ma)]
    return {"order": order, "series": series[:fitted], "later": series[fitted:]}


def fit(case: Case) -> tuple[Any, Any]:
    """The model, and the same after the later values, which it gets at once as that is quickest."""
    series = np.array(case["series"], float)
    model = ARIMA(series, order=case["order"]).fit(cov_type="none")
    return model, model.extend(np.array(case["later"], float))


def reference() -> None:
    cases = [simulate(number, 120) for number in range(len(PROCESSES))]
    cases += [simulate(11, 120, 0.2), simulate(12, 120, 0.2), simulate(18, 15)]
    for case in cases:
        model, updated = fit(case)
        present = [value for value in case["series"] if value is not None]
        found = {
            "ar": model.arparams if case["order"][0] else [],
            "ma": model.maparams if case["order"][2] else [],
            "mean": 0 if case["order"][1] else model.params[0],
            "variance": model.params[-1],
            "log_likelihood": model.llf,
            "forecasts": model.forecast(5),
            "deviations": model.get_forecast(5).se_mean,
            "later_forecast": updated.forecast(1)[0],
            "later_deviation": updated.get_forecast(1).se_mean[0],
            "kpss": kpss(present, nlags=int(4 * (len(present) / 100) ** 0.25))[0],
        }
        case.update({key: np.round(value, 6).tolist() for key, value in found.items()})
    print("[" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) + "]")


def race(tool: str) -> bool:
    cases = [simulate(1000 + number, FITTED) for number in range(SERIES)]
    began = time.monotonic()
    theirs = []
    for case in cases:
        model, updated = fit(case)
        theirs.append((model.llf, updated.forecast(1)[0]))
    seconds = time.monotonic() - began
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(cases, file)
        file.flush()
        ours = json.loads(subprocess.check_output([tool, file.name], timeout=600))
    given, chosen = ours["given"]["seconds"], ours["chosen"]["seconds"]
    gaps = np.array(ours["given"]["results"]) - np.array(theirs)
    print(f"{SERIES} series, fitted to {FITTED} values and updated with {LATER}:")
    print(f"  statsmodels                  {1000 * seconds:6.0f} ms")
    print(f"  patlab                       {1000 * given:6.0f} ms {seconds / given:5.0f}x")
    print(f"  patlab, choosing each order  {1000 * chosen:6.0f} ms {seconds / chosen:5.0f}x")
    print(
        f"  {np.sum(abs(gaps[:, 1]) < 0.01)} forecasts agree within 0.01; patlab's likelihood is "
        f"higher for {np.sum(gaps[:, 0] > 0.01)} and lower for {np.sum(gaps[:, 0] < -0.01)}"
    )
    return bool(seconds / given >= LEAST_LEAD)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["reference"]:
        reference()
    elif len(sys.argv) == 3 and sys.argv[1] == "race":
        sys.exit(0 if race(sys.argv[2]) else 1)
    else:
        sys.exit(__doc__)
