"""Zhao 2013, each equation against a slow, literal version or a known answer."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from sonocut import compare, phantoms, segment_nodule
from sonocut.crop.box import Box
from sonocut.methods.zhao.choice import pick_nodule
from sonocut.methods.zhao.diffusion import diffuse
from sonocut.methods.zhao.fractional import add_fractional_differential, masks
from sonocut.methods.zhao.graph import group_graph, partition
from sonocut.methods.zhao.homomorphic import homomorphic
from sonocut.settings import Zhao
from Testing.samples import ellipsoid
from Testing.shared import ROOT


def test_the_defaults_are_the_published_values():
    s = Zhao()
    assert s.iterations == 50
    assert (s.edge_keeping, s.line_keeping, s.edge_selection, s.edge_slope) == (0.15, 1.4, 0.015, 0.015)
    assert (s.ncut_limit, s.sigma_position, s.sigma_grey, s.radius, s.crop_size) == (0.065, 0.1, 0.3, 20, 128)


@pytest.mark.parametrize("cycles", [0.5, 2, 12])
def test_the_homomorphic_filter_scales_each_wave_of_the_log_image(cycles):
    wave = 0.3 * np.cos(2 * np.pi * cycles * (np.arange(64) + 0.5) / 64) * np.ones((48, 1))
    gain = 1.5 - np.exp(-(cycles**2) / 8)
    assert homomorphic(np.exp(5 + wave) - 32, 0.5, 1.5, 2) == pytest.approx(np.exp(5 + gain * wave) - 32, rel=1e-4)


def test_diffusion_is_equations_12_to_15():
    s = Zhao(iterations=3, gradient_scale=1.0, diffusion_weight=0.8, sharpening_weight=2.0, edge_slope=0.3)
    u = image = np.random.default_rng(0).uniform(0, 60, (8, 9))

    def slopes(plane, row, col):
        p = np.pad(plane, 1, "edge")[row : row + 3, col : col + 3]
        xy = (p[2, 2] + p[0, 0] - p[0, 2] - p[2, 0]) / 4
        hessian = np.array([[p[1, 2] + p[1, 0] - 2 * p[1, 1], xy], [xy, p[2, 1] + p[0, 1] - 2 * p[1, 1]]])
        return np.array([p[1, 2] - p[1, 0], p[2, 1] - p[0, 1]]) / 2, hessian

    for _ in range(3):
        v, change = ndimage.gaussian_filter(u, 1.0), np.zeros_like(u)
        for pixel in np.ndindex(u.shape):
            (dv, hv), (du, hu) = slopes(v, *pixel), slopes(u, *pixel)
            m = dv / np.linalg.norm(dv)
            n = np.array([-m[1], m[0]])
            slowing = 1 + 0.15 * (dv @ m) ** 2 + 1.4 * (m @ hv @ m) ** 2
            f3 = 1 - 1 / (1 + 0.015 * (dv @ m) ** 2)
            smoothing = m @ hu @ m / slowing + n @ hu @ n / slowing**0.5
            sharpening = f3 * np.tanh(0.3 * (m @ hv @ m)) * abs(du @ m)
            change[pixel] = 0.8 * smoothing - 2 * sharpening
        u = u + 0.2 * change
    assert diffuse(image, s) == pytest.approx(u, abs=0.01)


def test_the_longest_time_step_is_stable():
    flat = 100 + np.random.default_rng(0).normal(0, 0.1, (32, 32))
    assert diffuse(flat, Zhao(time_step=0.3, iterations=200)).std() < flat.std()


def test_the_fractional_masks_add_up_to_table_1_and_their_greatest_is_added():
    v = 0.3
    c = (v * v - v) / 2
    assert sum(masks(v)) == pytest.approx(
        np.array([[c, 0, c, 0, c], [0, -v, -v, -v, 0], [c, -v, 8, -v, c], [0, -v, -v, -v, 0], [c, 0, c, 0, c]])
    )
    f = np.random.default_rng(0).random((5, 5))
    lines = (f[2], f[:, 2], f.diagonal(), f[::-1].diagonal())
    assert add_fractional_differential(f, v)[2, 2] == pytest.approx(
        f[2, 2] + max(2 * a[2] - v * (a[1] + a[3]) + c * (a[0] + a[4]) for a in lines)
    )


def test_the_pixel_graph_is_equation_18():
    grey = np.random.default_rng(0).random((6, 6))
    pixels = list(np.ndindex(6, 6))
    features = np.array([(*pixel, grey[pixel]) for pixel in pixels]).T
    graph = group_graph(features, np.ones(36), 6, Zhao(radius=3, sigma_position=0.4)).toarray()
    for (i, a), (j, b) in itertools.product(enumerate(pixels), repeat=2):
        apart = np.linalg.norm(np.subtract(a, b))
        assert graph[i, j] == pytest.approx(
            np.exp(-((grey[a] - grey[b]) ** 2) / 0.09) * np.exp(-((apart / 6) ** 2) / 0.16) * (apart < 3)
        )


def test_cutting_groups_gives_what_cutting_pixels_gives():
    disc = ellipsoid((40, 40), (18, 21), (10, 12))
    grey = ndimage.gaussian_filter(disc * 1.5, 0.5) + np.random.default_rng(0).normal(0, 0.03, disc.shape)
    exact, coarse = (partition(grey, Zhao(radius=9, sigma_position=0.15), cell) for cell in (1, 3))
    assert exact.max() == coarse.max() == 1
    assert compare(coarse == coarse[18, 21], exact == exact[18, 21]).iou > 0.97
    assert not partition(grey * 0.2, Zhao(radius=9, sigma_position=0.15)).any()


def test_a_nodule_that_was_cut_in_two_is_picked_whole():
    disc = ellipsoid((60, 60), (30, 30), (18, 20))
    assert np.array_equal(pick_nodule(2 * disc + (np.arange(60) < 30), 1.0 - disc), disc)


@pytest.mark.parametrize("make", [phantoms.nodule, phantoms.neck])
def test_ten_phantoms_reach_085(make):
    scores = []
    for scan in map(make, range(10)):
        scores.append(compare(segment_nodule(scan.image, scan.box, method="paper").mask, scan.mask).iou)
    assert np.mean(scores) >= 0.85


def test_on_the_whole_neck_the_trachea_is_a_region_and_the_nodule_is_picked():
    scores = []
    for neck in map(phantoms.neck, range(10)):
        result = segment_nodule(neck.image, Box.around(neck.parts["view"]), method="paper")
        labels = result.stage("partition")
        trachea = compare(labels == labels[200, 270], neck.parts["trachea"] & neck.parts["view"])
        scores.append((trachea.iou, compare(result.mask, neck.mask).iou))
    assert (np.mean(scores, 0) >= (0.75, 0.85)).all(), scores


def test_the_nodules_methods_run_without_scikit_image_and_xus_superpixels_say_that_they_need_it():
    program = """
import sys
sys.modules["skimage"] = None
from sonocut import SonoCutError, phantoms, segment_fibroid, segment_nodule
scan = phantoms.nodule()
for method in ("paper", "ncut"):
    assert segment_nodule(scan.image, scan.box, method=method).stage("partition").max() > 1
try:
    segment_fibroid(scan.image, scan.box, method="ncut")
except SonoCutError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=ROOT / "Libs", capture_output=True, text=True)
    assert "pip install scikit-image" in run.stdout, run.stderr
