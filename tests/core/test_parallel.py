"""Threads and forked processes."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

import suora


def big_slope(seed):
    x = np.random.default_rng(seed).normal(size=(400_000, 3))
    return suora.fit(x=x[:, :2], y=x.sum(axis=1)).coef.tolist()


def test_threads_get_the_same_answer_and_blas_is_left_alone():
    expected = [big_slope(seed) for seed in range(4)]
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(big_slope, range(4))), expected, rtol=1e-14)
    assert big_slope(0) == expected[0]
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit():
    expected = big_slope(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(big_slope, [0]).get(60) == expected
