"""The 3D network: the way into its cube and back, numpy against torch, and its training."""

import numpy as np
import pytest
from PIL import Image

from sonocut import compare, phantoms
from sonocut.methods.learned.layers import NumpyLayers, load
from sonocut.methods.volume import network
from Testing.samples import ellipsoid
from Training.volume.scenes import Patch, any_scene


def test_a_shape_comes_back_from_the_cube_where_it_was():
    shape = ellipsoid((9, 60, 50), (4, 33, 20), (3, 18, 14))
    cube = network.Cube(shape.shape, np.array([1, 10, 0]), np.array([8, 55.5, 41]))
    octets = network.to_octets(cube.sample(shape))
    assert compare(cube.restore(network.from_octets(octets)) > 0.5, shape).iou > 0.98
    assert not cube.is_on_grid[:, :, : network.MARGIN].any()


def test_gain_and_offset_do_not_change_what_the_network_reads():
    grey = np.random.default_rng(0).random((20, 30, 30))
    cube = network.Cube(grey.shape, np.array([0, 3, 3]), np.array([20, 27, 27]))
    assert cube.channels(900 * grey + 4000) == pytest.approx(cube.channels(grey), abs=1e-3)


def test_scenes_are_finite_and_hold_their_lesions_in_their_boxes_in_any_pose():
    scan, rng = phantoms.nodule(), np.random.default_rng(0)
    patches = [Patch.of(scan.image, scan.mask)]
    shares_in_box = []
    for _ in range(40):
        scene = any_scene(patches, rng)
        posed = scene.posed(rng)
        assert np.isfinite(posed.cube.channels(posed.grey)).all()
        assert posed.grey[posed.box.slices].sum() == pytest.approx(scene.grey[scene.box.slices].sum(), rel=1e-3)
        if scene.share.any():
            shares_in_box.append(posed.share[posed.box.slices].sum() / posed.share.sum())
    assert np.median(shares_in_box) > 0.99


def test_numpy_gives_the_logits_that_torch_does():
    torch = pytest.importorskip("torch")
    from Training.volume.layers import TorchLayers, to_tensor

    side = network.SIDE // 2
    channels = np.random.default_rng(0).standard_normal((1, side, side, side, network.CHANNELS), np.float32)
    net = TorchLayers().eval()
    with torch.no_grad():
        expected = network.logits(net, to_tensor(channels))[0].permute(1, 2, 3, 0).numpy()
    found = network.logits(network.SliceLayers(NumpyLayers(net.export())), channels[0])
    assert np.abs(found - expected).max() < 0.01 * expected.std(axis=(0, 1, 2)).min()


def test_training_reads_the_train_split_only_and_writes_weights_that_run(tmp_path):
    pytest.importorskip("torch")
    from Training.volume.__main__ import main

    scan = phantoms.nodule()
    Image.fromarray(scan.image).save(tmp_path / "image.png")
    Image.fromarray(scan.mask).save(tmp_path / "mask.png")
    (tmp_path / "cases.csv").write_text("image,mask,split\nimage.png,mask.png,train\nmissing.png,missing.png,val")
    weights = str(tmp_path / "weights.npz")
    main([str(tmp_path / "cases.csv"), "-o", weights, "--steps", "2", "--polishing-steps", "1"])
    cube = network.Cube((9, 9, 9), np.zeros(3), np.full(3, 9))
    channels = cube.channels(np.random.default_rng(0).random((9, 9, 9)))
    assert network.logits(network.SliceLayers(load(weights)), channels).std() > 0
