"""Training and shipped inference agree, and a site can train and select weights."""

import numpy as np
import pytest
from PIL import Image

from sonocut import compare, phantoms, segment_fibroid
from sonocut.methods.learned import inputs, network
from sonocut.methods.learned.guide import Guide
from sonocut.methods.learned.layers import SHIPPED, NumpyLayers, load

torch = pytest.importorskip("torch", reason="needs the training extra: pip install '.[training]'")

from Training.__main__ import main  # noqa: E402
from Training.layers import TorchLayers, to_tensor  # noqa: E402
from Training.samples import Lesion, draw  # noqa: E402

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


def test_torch_runs_the_shipped_weights_as_numpy_does():
    net = TorchLayers()
    net.load_exported("", to_tensor(PICTURES), to_tensor(HINTS))
    assert_agree(net, load())
    assert SHIPPED.stat().st_size < 10e6


@pytest.mark.parametrize("seed", range(10))
def test_a_samples_mask_lies_on_its_lesion(seed):
    mask = SCANS[0].mask
    sample = draw(Lesion.of([(40 + 160 * mask).astype(np.uint8)], mask), np.random.default_rng(seed), 0.5)
    grey, target = sample.picture[::2, ::2, 0], sample.target
    assert compare(grey > (np.median(grey[target > 0.5]) + np.median(grey[target < 0.5])) / 2, target > 0.5).iou > 0.7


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
