"""The normalized cut against brute force and exact solutions."""

import itertools

import numpy as np
import pytest
from scipy import linalg, sparse

from sonocut.methods.normalized_cut import (
    best_split,
    best_threshold,
    cut_recursively,
    discretise,
    eigenvectors,
    fiedler,
)


def clustered(sizes, seed):
    truth = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(seed).uniform(0.5, 1, (len(truth),) * 2)
    return (noise + noise.T) * np.where(truth[:, None] == truth, 1, 0.005), truth


def ncut(weights, labels):
    return sum(weights[labels == k][:, labels != k].sum() / weights[labels == k].sum() for k in set(labels))


@pytest.mark.parametrize("seed", range(4))
def test_the_multiway_cut_is_the_minimum_of_equation_8(seed):
    weights, _ = clustered((2, 3, 2), seed)
    least = min(
        ncut(weights, np.array(labels)) for labels in itertools.product(range(3), repeat=7) if len(set(labels)) == 3
    )
    assert ncut(weights, discretise(eigenvectors(weights, 3))) == pytest.approx(least)


@pytest.mark.parametrize("sizes", [(5, 9), (40, 30)])
def test_the_two_way_cut_solves_equation_19_and_reports_its_ncut(sizes):
    weights, truth = clustered(sizes, 0)
    degree = weights.sum(1)
    exact = linalg.eigh(np.diag(degree) - weights, np.diag(degree))[1][:, 1]
    assert abs(np.corrcoef(exact, fiedler(sparse.coo_array(weights), degree))[0, 1]) > 0.9999
    side, value = best_split(sparse.coo_array(weights))
    assert np.array_equal(side == side[0], truth == 0)
    assert value == pytest.approx(ncut(weights, truth))


def test_the_best_threshold_keeps_to_the_allowed_counts():
    weights = np.diag([1, 0.01, 1, 0.1, 1], 1)
    weights += weights.T

    def below(counts):
        return best_threshold(sparse.coo_array(weights), weights.sum(1), np.arange(6), counts)[0].sum()

    assert [below(counts) for counts in (None, range(3, 6), range(3, 4))] == [2, 4, 3]


def test_cutting_stops_at_the_threshold():
    weights, _ = clustered((20, 30, 25), 1)
    assert sorted(np.bincount(cut_recursively(sparse.coo_array(weights), 0.065))) == [20, 25, 30]
    assert not cut_recursively(sparse.coo_array(weights), 0.001).any()
