#!/usr/bin/python3
"""Prints the median seconds of scikit-learn's fit alone on the points of `patlab locks`, and its inertia."""

import statistics
import sys
import timeit
from typing import Any

import numpy
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def main() -> None:
    points: Any = numpy.genfromtxt(sys.argv[1], delimiter=",", names=True)
    contention = 1 - 1 / (1 + (points["contended_share"] / 0.1) ** 2)
    length = 1 - 1 / (1 + (points["hold_ticks"] / 80) ** 2)
    columns = numpy.column_stack(
        [contention, contention * length, contention * (1 - length), points["util"]]
    )
    features = numpy.column_stack([points["contended_share"], points["hold_ticks"]])
    classes = (points["witness_contended_share"] >= 0.1) * (
        2 - (points["witness_hold_ticks"] >= 64)
    )
    kmeans = KMeans(3, n_init=10, max_iter=600, random_state=1)

    def fit() -> None:
        make_pipeline(StandardScaler(), PCA(2), kmeans).fit(columns)
        DecisionTreeClassifier(max_depth=2).fit(features, classes)

    print(statistics.median(timeit.repeat(fit, number=1, repeat=15)), kmeans.inertia_)


main()
