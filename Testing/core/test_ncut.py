"""The ncut method: its chain and its cut against literal versions, what it outlines, and its fitting."""

import dataclasses
import itertools
import runpy

import numpy as np
import pytest
from scipy import sparse

from sonocut import compare, phantoms, segment_fibroid, segment_nodule
from sonocut.crop.box import Box
from sonocut.methods.ncut import chain, fitted
from sonocut.methods.ncut.cues import cues_of
from sonocut.methods.ncut.cut import constrained_cut
from sonocut.methods.ncut.graphs import ViewGraph
from sonocut.methods.ncut.rays import RADII, RAYS, SIZE, STEPS, to_rays, to_view
from Testing.samples import ellipsoid

BOTH = pytest.mark.parametrize("segment", [segment_fibroid, segment_nodule])
NO_POINTS = np.zeros((0, 2), int)


def scanned(mask, contrast_db):
    return phantoms.b_mode(mask * contrast_db, np.random.default_rng(0), psf=(0.9, 1.4))


def test_a_shape_comes_back_from_the_rays_where_it_was():
    shape = ellipsoid((SIZE, SIZE), (55, 66), (22, 35))
    assert compare(to_view(to_rays(shape)) > 0.5, shape).iou > 0.97


def test_the_chain_gives_the_marginals_of_a_closed_loop():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, (1, RAYS, STEPS))
    moves = np.exp(-np.abs(np.subtract.outer(RADII, RADII)) * 3)
    beliefs, _ = chain._solved(log_odds, moves, np)
    steps = [np.exp(on_ray)[:, None] * moves for on_ray in log_odds[0]]
    for ray in (0, 20, RAYS - 1):
        round_the_loop = np.linalg.multi_dot(steps[ray:] + steps[:ray]).diagonal()
        assert beliefs[0, ray] == pytest.approx(round_the_loop / round_the_loop.sum(), abs=1e-3)


def test_the_cut_moves_an_unsure_border_to_the_weakest_link_unless_a_point_forbids_it():
    links = np.diag([1, 1, 1, 1, 0.01, 1, 1], 1)
    nodes = np.arange(8)[None]
    graph = ViewGraph(nodes, nodes, sparse.coo_array(links + links.T), 1.0)
    chance = np.array([[1, 1, 0.6, 0.45, 0.45, 0.4, 0, 0]])
    free = constrained_cut(graph, chance, NO_POINTS, NO_POINTS, pull=0.3)
    assert free.is_inside[0].tolist() == [True] * 5 + [False] * 3
    assert free.relative_ncut == pytest.approx(0.01 / 8.01 + 0.01 / 4.01)
    assert not free.point_influence.any()
    held = constrained_cut(graph, chance, NO_POINTS, np.array([[0, 3]]), pull=0.3)
    assert not held.is_inside[0, 3:].any()
    assert held.point_influence[0, 4] < 10 * held.point_influence[0, 5] < 0


@BOTH
@pytest.mark.parametrize("contrast_db", [-9.0, 7.0])
@pytest.mark.parametrize("margin", [4, 25, 55])
def test_a_clear_lesion_is_outlined_in_a_box_of_any_size(segment, contrast_db, margin):
    truth = ellipsoid((220, 240), (110, 120), (42, 52))
    result = segment(scanned(truth, contrast_db), Box.around(truth).widened(margin), method="ncut")
    assert compare(result.mask, truth).iou > 0.88
    assert not result.needs_review


@BOTH
def test_the_cut_improves_a_clear_lesion_that_is_not_star_shaped(segment, monkeypatch):
    rows, cols = np.indices((220, 240))
    truth = (np.abs(np.hypot(rows - 80, cols - 120) - 55) < 24) & (rows > 70)
    image, box = scanned(truth, -12.0), Box.around(truth).widened(18)
    with_cut = compare(segment(image, box, method="ncut").mask, truth).iou
    silenced = {organ: dataclasses.replace(weights, share=0) for organ, weights in fitted.CUTS.items()}
    monkeypatch.setattr(fitted, "CUTS", silenced)
    assert with_cut > compare(segment(image, box, method="ncut").mask, truth).iou + 0.003


@BOTH
def test_a_tight_box_or_calipers_keep_the_outline_off_an_inner_part(segment):
    truth = ellipsoid((220, 240), (110, 120), (60, 75))
    image = scanned(ellipsoid((220, 240), (110, 120), (35, 45)), -8.0)
    calipers = [(110, 45), (110, 195), (50, 120), (170, 120)]
    assert compare(segment(image, Box.around(truth), method="ncut").mask, truth).iou < 0.6
    assert compare(segment(image, Box.around(truth), tight=True, method="ncut").mask, truth).iou > 0.8
    assert compare(segment(image, calipers=calipers, method="ncut").mask, truth).iou > 0.85


def test_a_known_area_chooses_between_two_borders():
    inner, outer = (ellipsoid((220, 240), (110, 120), (radius, radius)) for radius in (36, 68))
    image = scanned(inner * 1.0 + outer, -5.0)
    for truth in (inner, outer):
        mask = segment_fibroid(image, (30, 40, 190, 200), method="ncut", expected_area=truth.sum()).mask
        assert compare(mask, truth).iou > 0.85


def test_the_chain_gives_the_same_on_torch_and_in_a_batch():
    torch = pytest.importorskip("torch")
    from Training.ncut.fit import _stacked

    views = np.random.default_rng(0).random((2, SIZE, SIZE))
    cues = [cues_of(view, fitted.ANY_BOX.sizes, np.array([[0.3, 0.5]]), NO_POINTS) for view in views]
    batched = chain.inside_chance(_stacked(cues), fitted.ANY_BOX, xp=torch).numpy()
    assert batched == pytest.approx(np.array([chain.inside_chance(one, fitted.ANY_BOX) for one in cues]), abs=2e-3)


def test_fitting_reads_the_train_split_only_and_writes_weights_that_load(tmp_path):
    pytest.importorskip("torch")
    from PIL import Image

    from Training.ncut.__main__ import main

    scan = phantoms.nodule()
    Image.fromarray(scan.image).save(tmp_path / "image.png")
    Image.fromarray(scan.mask).save(tmp_path / "mask.png")
    rows = ["image,mask,split", *itertools.repeat("image.png,mask.png,train", 2), "missing.png,missing.png,val"]
    (tmp_path / "cases.csv").write_text("\n".join(rows))
    main([str(tmp_path / "cases.csv"), "-o", str(tmp_path / "fitted.py"), "--phantoms", "6", "--steps", "2"])
    written = runpy.run_path(str(tmp_path / "fitted.py"))
    assert written["ANY_BOX"].sizes == fitted.ANY_BOX.sizes
    assert written["TIGHT_BOX"].sizes == fitted.TIGHT_BOX.sizes
    assert written["ANY_BOX"].edges[1] != 0
    assert written["CUTS"].keys() == fitted.CUTS.keys()
