"""Xu 2015, each equation against a slow, literal version or a known answer."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

from sonocut import NoOutlineError, SonoCutError, compare, phantoms, segment_fibroid
from sonocut.methods.regions import adjacency
from sonocut.methods.xu.bilateral import bilateral
from sonocut.methods.xu.choice import Criteria
from sonocut.methods.xu.superpixels import adopt_orphans, superpixels
from sonocut.methods.xu.texture import histograms, textons
from sonocut.methods.xu.weights import bin_similarity, link_weights, quadratic_chi
from sonocut.settings import XuChoice, declared
from Testing.samples import ellipsoid


def window(shape, row, col, radius):
    return [(i, j) for i, j in np.ndindex(shape) if abs(i - row) <= radius and abs(j - col) <= radius]


def test_the_defaults_are_table_1():
    table = {
        "filter_size": 13,
        "sigma_space": 6,
        "sigma_range": 30,
        "compactness": 5,
        "superpixel_area": 1000,
        "texture_radius": 2,
        "textons": 20,
        "sigma_weight": 0.1,
        "area_low": 0.7,
        "area_high": 1.3,
        "ellipse_low": 0.5,
        "ellipse_high": 1.5,
    }
    assert {name: declared("fibroid", "paper")[name].default for name in table} == table


@pytest.mark.parametrize("size", [1, 5, 13])
def test_the_bilateral_filter_is_equations_1_and_2(size):
    image = np.random.default_rng(size).uniform(0, 255, (9, 11))
    filtered = bilateral(image, size, 6, 30)
    for x, y in np.ndindex(image.shape):
        near = window(image.shape, x, y, size // 2)
        weights = [
            np.exp(-((x - i) ** 2 + (y - j) ** 2) / 72) * np.exp(-((image[x, y] - image[i, j]) ** 2) / 1800)
            for i, j in near
        ]
        assert filtered[x, y] == pytest.approx(np.average([image[pixel] for pixel in near], weights=weights), abs=1e-3)


def test_an_orphan_joins_the_adjacent_cluster_of_nearest_grey():
    clusters = np.array([[0, 0, 0, 2, 1, 1, 1, 2, 2]] * 2)
    for grey, joined in ((40, 0), (160, 1)):
        image = np.array([[10.0, 10, 10, grey, 200, 200, 200, 90, 90]] * 2)
        assert adopt_orphans(clusters, image)[0].tolist() == [0, 0, 0, joined, 1, 1, 1, 2, 2]


def test_compactness_weighs_grey_levels_as_equation_5_does():
    # The grey steps up at column 22, and column 30 lies halfway between the two seeds.
    image = np.tile(np.where(np.arange(60) < 22, 100.0, 110.0), (30, 1))
    assert abs((superpixels(image, 900, 5)[15] == 0).sum() - 22) <= 1
    assert abs((superpixels(image, 900, 200)[15] == 0).sum() - 30) <= 1


def test_superpixels_are_connected_and_follow_the_tumour():
    scan = phantoms.fibroid()
    labels = superpixels(bilateral(scan.image, 13, 6, 30), 1000, 5)
    assert all(ndimage.label(labels == index)[1] == 1 for index in range(labels.max() + 1))
    assert compare((ndimage.mean(scan.mask, labels, range(labels.max() + 1)) > 0.5)[labels], scan.mask).iou > 0.92


def test_each_pixel_has_its_nearest_texton_and_textons_are_their_clusters_means():
    image = phantoms.nodule().image[60:100, 60:110].astype(np.float32)
    labels, centres = textons(image, 1, 4)
    padded = np.pad(image, 1, "symmetric")
    vectors = np.array([padded[row : row + 3, col : col + 3].ravel() for row, col in np.ndindex(image.shape)])
    assert np.array_equal(labels.ravel(), np.linalg.norm(vectors[:, None] - centres, axis=2).argmin(1))
    assert centres == pytest.approx(np.array([vectors[labels.ravel() == k].mean(0) for k in range(4)]), abs=4)


def test_histograms_are_equations_6_and_7_without_windows_that_span_superpixels():
    labels = np.repeat([0] * 7 + [1] + [2] * 6, 10).reshape(14, 10)
    texton_of = np.random.default_rng(0).integers(3, size=labels.shape)
    counts = np.zeros((3, 3))
    for pixel in np.ndindex(labels.shape):
        if labels[pixel] == 1 or all(labels[other] == labels[pixel] for other in window(labels.shape, *pixel, 2)):
            counts[labels[pixel], texton_of[pixel]] += 1  # superpixel 1 is too thin for any window
    assert histograms(labels, texton_of, 2, 3) == pytest.approx(counts / counts.sum(1, keepdims=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_distances_and_weights_are_equations_13_to_17(seed):
    rng = np.random.default_rng(seed)
    rows, centres = rng.dirichlet(np.ones(5), 4) * [1, 1, 1, 1, 0], rng.uniform(0, 255, (5, 9))
    apart = np.array([[np.linalg.norm(a - b) for b in centres] for a in centres])
    similarity = bin_similarity(centres)
    assert similarity == pytest.approx(1 - apart / apart.max())
    distances, chi = quadratic_chi(rows, similarity), quadratic_chi(rows, np.eye(5))
    for (m, p), (n, q) in itertools.product(enumerate(rows), repeat=2):
        term = [(p[a] - q[a]) / sum((p[g] + q[g]) * similarity[g, a] for g in range(5)) ** 0.5 for a in range(5)]
        assert distances[m, n] == pytest.approx(
            max(sum(term[a] * term[b] * similarity[a, b] for a, b in np.ndindex(5, 5)), 0)
        )
        assert chi[m, n] == pytest.approx(sum((p[a] - q[a]) ** 2 / (p[a] + q[a]) for a in range(4)))
    touching = adjacency(np.array([[0, 1], [2, 3]]))
    assert touching.astype(int).tolist() == [[0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]]
    assert link_weights(distances, touching, 0.1) == pytest.approx(np.exp(-10 * distances / distances.max()) * touching)


def test_the_three_criteria():
    labels = np.zeros((60, 120), int)
    labels[:20, :20] = 1  # on the border
    labels[25:55, 10:13] = labels[52:55, 10:50] = 2  # no ellipse
    labels[ellipsoid(labels.shape, (20, 50), (10, 10))] = 3
    labels[ellipsoid(labels.shape, (30, 90), (11, 12))] = 4

    def chosen(*areas):
        return Criteria(labels, areas, XuChoice()).tumours(np.arange(5))

    assert [chosen(area) for area in (200, 330, 400, 600)] == [[], [3], [4], []]
    assert chosen(400, 400) == [4, 3]


def test_ten_phantoms_reach_090():
    scores = []
    for scan in map(phantoms.fibroid, range(10)):
        result = segment_fibroid(scan.image, scan.box, method="paper", expected_area=scan.mask.sum())
        scores.append(compare(result.mask, scan.mask).iou)
    assert np.mean(scores) >= 0.90


@pytest.mark.parametrize("kind", phantoms.THREE_TUMOUR_KINDS)
def test_figure_12_reaches_090_at_four_regions(kind):
    scans = [phantoms.three_tumours(seed, kind) for seed in range(10)]
    masks = [segment_fibroid(p.image, p.box, method="paper", regions=4, tumours=3).mask for p in scans]
    assert np.mean([compare(mask, p.mask).iou for mask, p in zip(masks, scans, strict=True)]) >= 0.90


def test_known_areas_in_mm2_on_oblong_pixels_find_several_tumours():
    scan = phantoms.three_tumours()
    areas = [part.sum() * 0.25 for part in scan.parts.values()]
    result = segment_fibroid(
        scan.image[::2], (0, 0, 170, 400), method="paper", spacing=(1, 0.5), expected_area=areas, distance="chi-squared"
    )
    assert compare(result.mask, scan.mask[::2]).iou > 0.88


def test_it_says_what_it_needs_and_why_it_found_nothing():
    scan = phantoms.fibroid()
    with pytest.raises(SonoCutError, match="needs the tumour's known size"):
        segment_fibroid(scan.image, scan.box, method="paper")
    with pytest.raises(NoOutlineError, match=r"any F from 2 to \d+.*touched the box.*known area"):
        segment_fibroid(scan.image, scan.box, method="paper", expected_area=50)
    with pytest.raises(NoOutlineError, match="superpixels, too few"):
        segment_fibroid(scan.image, (0, 0, 20, 20), method="paper", expected_area=50)
