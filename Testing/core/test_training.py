"""Training and shipped inference agree, and a site can train and select weights."""

from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage

from sonocut import compare, phantoms, segment_fibroid
from sonocut.calipers import lengths
from sonocut.methods.learned import inputs, network
from sonocut.methods.learned.guide import Cue, Guide
from sonocut.methods.learned.layers import NumpyLayers, load
from Testing.samples import ellipsoid
from Training.cores import with_dark_core
from Training.prompts import border_of, true_calipers

torch = pytest.importorskip("torch", reason="needs the training extra: pip install '.[training]'")

from Training.__main__ import main  # noqa: E402
from Training.data import load_pool  # noqa: E402
from Training.layers import TorchLayers, to_tensor  # noqa: E402
from Training.samples import Lesion, draw  # noqa: E402
from Training.simulated import simulated_lesions  # noqa: E402

FORMAT_1 = str(Path(__file__).with_name("weights-format-1.npz"))
SCANS = [phantoms.varied_lesion(seed) for seed in range(4)]
VIEWS = [inputs.look(scan.image, scan.box) for scan in SCANS]
PICTURES = np.stack([inputs.picture_channels(grey, in_frame) for _window, grey, in_frame in VIEWS])
HINTS = np.stack(
    [inputs.hint_channels(Guide.of_box(scan.box), view[0]) for scan, view in zip(SCANS, VIEWS, strict=True)]
)
POINTS = np.stack([inputs.point_channels(np.array([[9.0, 20]]), np.array([[30.0, 5]]))] * 4)


def run_torch(net):
    with torch.no_grad():
        answer = network.outline(net, to_tensor(PICTURES), to_tensor(HINTS))
        return (*answer, network.correct(net, answer, to_tensor(POINTS)))


def assert_agree(net, layers):
    answer = network.outline(layers, PICTURES, HINTS if layers.knows_prompts else None)
    ours = (*answer, network.correct(layers, answer, POINTS))
    for mine, theirs in zip(ours, run_torch(net.eval()), strict=True):
        assert mine.std() > 0.01
        np.testing.assert_allclose(mine, theirs.permute(0, 2, 3, 1).numpy(), atol=5e-3)


def test_numpy_runs_an_exported_network_as_torch_does():
    torch.manual_seed(0)
    net = TorchLayers()
    for _ in range(40):  # gives batch normalisation statistics worth folding
        run_torch(net)
    assert_agree(net, NumpyLayers(net.export()))


@pytest.mark.parametrize("weights", ["", FORMAT_1])
def test_training_starts_from_exactly_what_a_weights_file_does(weights):
    net = TorchLayers()
    net.load_exported(weights, to_tensor(PICTURES), to_tensor(HINTS))
    assert_agree(net, load(weights))


def test_the_true_calipers_of_an_ellipse_are_its_axes():
    calipers = true_calipers(border_of(ellipsoid((100, 140), (50, 70), (25, 50)))) - 0.5
    np.testing.assert_allclose(lengths(calipers), (100, 50), atol=1.5)
    np.testing.assert_allclose(calipers.mean(axis=0), (50, 70), atol=2)


@pytest.mark.parametrize("cue", [Cue.TIGHT_BOX, Cue.CALIPERS, Cue.OUTLINE])
def test_a_samples_prompt_lies_on_its_lesion(cue):
    lesion = Lesion.of([SCANS[0].image], SCANS[0].mask)
    samples = [draw(lesion, np.random.default_rng(seed), 1.0, cue=cue) for seed in range(12)]
    scores = [compare(sample.hints[..., 0] > 0, sample.target[::2, ::2] > 0.5).iou for sample in samples]
    assert 0.65 < np.median(scores) < 0.97


@pytest.mark.parametrize("seed", range(10))
def test_a_samples_mask_lies_on_its_lesion(seed, monkeypatch):
    monkeypatch.setattr("Training.samples._DARK_CORE_CHANCE", 0)
    mask = SCANS[0].mask
    sample = draw(Lesion.of([(200 - 160 * mask).astype(np.uint8)], mask), np.random.default_rng(seed), 0.5)
    grey, target = sample.picture[::2, ::2, 0], sample.target
    assert compare(grey < (np.median(grey[target > 0.5]) + np.median(grey[target < 0.5])) / 2, target > 0.5).iou > 0.7


def test_a_site_trains_on_its_own_outlines_and_selects_the_result(tmp_path):
    scan = phantoms.fibroid()
    Image.fromarray(scan.image).save(tmp_path / "scan.png")
    Image.fromarray(scan.mask).save(tmp_path / "mask.png")
    (tmp_path / "cases.csv").write_text("image,mask,split\nscan.png,mask.png,train\nabsent.png,absent.png,val\n")
    options = ["--start", "shipped", "--steps", "3", "--corrector-steps", "2", "--phantoms", "30"]
    assert main([str(tmp_path / "cases.csv"), "-o", str(tmp_path / "site.npz"), "--runs", str(tmp_path), *options]) == 0
    result = segment_fibroid(scan.image, scan.box, weights=tmp_path / "site.npz")
    assert (result.mask != segment_fibroid(scan.image, scan.box).mask).any()
    assert compare(result.mask, scan.mask).iou > 0.8


def test_each_segment_of_a_mask_and_each_large_slice_of_a_volume_is_a_lesion_of_its_own(tmp_path):
    labels = ellipsoid((90, 160), (45, 40), (20, 25)) * 1 + ellipsoid((90, 160), (45, 120), (20, 25)) * 2
    ball = ellipsoid((9, 60, 60), (4, 30, 30), (3.2, 20, 20))
    for name, mask in (("two", labels), ("ball", ball)):
        sitk.WriteImage(sitk.GetImageFromArray((200 - 70 * mask).astype(np.uint8)), tmp_path / f"{name}.nrrd")
        sitk.WriteImage(sitk.GetImageFromArray(mask.astype(np.uint8)), tmp_path / f"{name}-mask.nrrd")
    (tmp_path / "cases.csv").write_text("image,mask\ntwo.nrrd,two-mask.nrrd\nball.nrrd,ball-mask.nrrd\n")
    areas = [np.count_nonzero(lesion.mask) for lesion in load_pool(tmp_path / "cases.csv", "utf-8", [], 0).lesions]
    assert areas == [(labels == 1).sum(), (labels == 2).sum(), *ball[2:7].sum(axis=(1, 2))]


def test_a_dark_core_lies_within_the_lesion_and_leaves_a_rim_that_is_brighter_than_it():
    lesion = ellipsoid((160, 160), (80, 80), (45, 60))
    for seed in range(10):
        levels = with_dark_core(np.full(lesion.shape, 100.0), lesion[::2, ::2], np.random.default_rng(seed))
        assert levels[80, 80] < 55
        assert levels[lesion].max() > 100
        assert (levels[~ellipsoid((160, 160), (80, 80), (58, 73))] == 100).all()


def test_each_simulated_lesion_is_one_piece_on_a_frame_of_its_shape():
    lesions = simulated_lesions(16)
    assert len(lesions) == 16
    for lesion in lesions[10:]:
        assert ndimage.label(np.asarray(lesion.mask))[1] == 1
        assert lesion.frames[0].size == lesion.mask.size
