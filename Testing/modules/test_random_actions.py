"""Random users. After each action, all that the scene shows equals a fresh computation from its own image's inputs.

The test keeps those inputs itself, and reads segments by Slicer's own means.
"""

import contextlib
import copy
import dataclasses
import itertools
from dataclasses import dataclass, field

import numpy as np
import pytest
import slicer

import sonocut
from sonocut import phantoms
from sonocut.kinds import Organ, Role
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.plan.features import Worksheet
from sonocut.read.scan import Scan
from sonocut.text import as_text, shown
from sonocut.workflow.assessing import assess_lesion, assess_view
from sonocut_slicer.store.owners import Part, StoredImage
from Testing.host import scene
from Testing.modules.shown import is_shown, rows_of
from Testing.samples import ellipsoid

STEPS = 30
NECKS = [phantoms.neck(seed) for seed in range(3)]
BOXES = [NECKS[0].box, (200, 20, 260, 80), (20, 200, 80, 290)]


@dataclass
class KnownLesion:
    masks: dict = field(default_factory=dict)
    worksheet: Worksheet = field(default_factory=Worksheet)
    wants_biopsy: bool = False


@dataclass
class KnownImage:
    frames: list
    spacing: float
    frame: int = 0
    skin: list = field(default_factory=list)
    structures: list = field(default_factory=list)
    lesions: list = field(default_factory=list)

    def model(self):
        structures = tuple(
            Structure(name, role, dict.fromkeys(range(len(self.frames)), mask)) for name, role, mask in self.structures
        )
        skin = np.array(self.skin, float) if self.skin else None
        return Image("", Scan.from_array(self.frames, self.spacing), skin=skin, structures=structures)


class NotNowError(Exception):
    """An action does not apply to the scene as it is."""


def needs(condition):
    if not condition:
        raise NotNowError


class RandomUser:
    def __init__(self, logic, seed, folder):
        self.logic, self.rng, self.folder = logic, np.random.default_rng(seed), folder
        self.images, self.name, self.index = {}, None, None
        self.names = (f"image {number}" for number in itertools.count())

    def pick(self, choices):
        choices = list(choices)
        return choices[self.rng.integers(len(choices))]

    def volume(self, name=None):
        (node,) = [
            each for each in slicer.util.getNodesByClass("vtkMRMLVolumeNode") if each.GetName() == (name or self.name)
        ]
        return node

    def browser(self):
        browsers = slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")
        return next((each for each in browsers if each.GetSequenceNode(self.volume())), None)

    def views(self, name=None):
        return StoredImage.of(self.volume(name)).views()

    @property
    def image(self):
        return self.images.get(self.name)

    @property
    def lesion(self):
        return self.image.lesions[self.index] if self.image and self.index is not None else None

    @property
    def mask(self):
        return self.lesion.masks.get(self.image.frame) if self.lesion else None

    # Actions

    def load(self):
        neck, count = self.pick(NECKS), self.pick([1, 3])
        frames = [np.roll(neck.image, 3 * step, 1) for step in range(count)]
        volume = scene.add_sequence(frames, (0.2, 0.2))[0] if count > 1 else scene.add_volume(frames[0], (0.2, 0.2))
        self.name, self.index = next(self.names), None
        volume.SetName(self.name)
        self.images[self.name] = KnownImage(frames, 0.2)
        self.logic.selectVolume(volume)

    def choose(self):
        needs(self.images)
        self.name = self.pick(self.images)
        self.logic.selectVolume(self.volume())
        self.index = self.pick(range(len(self.image.lesions))) if self.image.lesions else None
        if self.lesion:
            self.logic.selectROI(self.views()[self.index].part(Part.BOX))

    def outline(self):
        needs(self.image)
        box, image = self.pick(BOXES), self.image
        self.logic.selectROI(scene.add_roi(self.volume(), box))
        if self.pick([True, False]):  # as the panel does
            self.logic.getParameterNode().outputSegmentation = None
        self.logic.process()
        image.lesions.append(KnownLesion({image.frame: sonocut.segment_nodule(image.frames[image.frame], box).mask}))
        self.index = len(image.lesions) - 1

    def correct(self):
        needs(self.mask is not None)
        pixel = self.pick(np.argwhere(self.mask)[:20])
        self.logic.marks("Outside").AddControlPointWorld(scene.world(self.volume(), *pixel))
        corrected = self.logic.process().mask
        assert not corrected[tuple(pixel)]
        self.lesion.masks[self.image.frame] = corrected

    def follow(self):
        needs(self.mask is not None and len(self.image.frames) > 1)
        self.logic.track()
        outlines = self.logic.summary().lesion.views[0].view.outlines
        assert self.lesion.masks.keys() <= outlines.keys()
        self.lesion.masks = {frame: outlines[frame].mask for frame in outlines}

    def edit(self):
        needs(self.mask is not None)
        view, mask = self.views()[self.index], self.mask | np.roll(self.mask, 4, self.pick([0, 1]))
        scene.paint(view.part(Part.SEGMENTATION), view.record.segmentId, mask, self.volume())
        self.lesion.masks[self.image.frame] = mask

    def fill_worksheet(self):
        needs(self.lesion)
        parameters, echo = self.logic.getParameterNode(), self.pick(["hypoechoic", "isoechoic"])
        parameters.composition, parameters.echogenicity, parameters.margin = "solid", echo, "smooth"
        parameters.shape, parameters.fociNone = "wider than tall", True
        self.lesion.worksheet = Worksheet("solid", echo, "smooth", ("none",), "wider than tall")

    def plan(self):
        needs(self.mask is not None)
        if not self.image.skin:
            self.image.skin = [(3, int(self.rng.integers(20, 300)))]
            self.logic.marks("Skin").AddControlPointWorld(scene.world(self.volume(), *self.image.skin[0]))
        self.logic.plan()
        self.lesion.wants_biopsy = True

    def mark(self):
        needs(self.image)
        role, name = self.pick(Role), f"part {len(self.image.structures)}"
        mask = ellipsoid(NECKS[0].mask.shape, self.rng.uniform((40, 60), (90, 320)), (12, 25))
        node = scene.add("vtkMRMLSegmentationNode")
        self.logic.markSegment(node, scene.add_segment(node, name, mask, self.volume()), str(role))
        self.image.structures.append((name, role, mask))

    def scroll(self):
        needs(self.image and len(self.image.frames) > 1)
        self.image.frame = self.pick(range(len(self.image.frames)))
        self.browser().SetSelectedItemNumber(self.image.frame)

    def calibrate(self):
        needs(self.image and StoredImage.of(self.volume()).exists)
        step = self.image.spacing = self.pick(
            {0.11, 0.15, 0.2, 0.3} - {self.image.spacing, self.volume().GetSpacing()[0]}
        )
        way = self.pick(["typed", "entered", "applied"])
        if way == "typed":
            self.volume().SetSpacing(step, step, 1)
            return
        self.logic.confirmSpacing(step)
        if way == "applied":
            self.logic.applyCalibration()

    def move(self):
        needs(self.image)
        scene.add_transform(scene.rigid(int(self.rng.integers(99))), self.volume())

    def remove_lesion(self):
        needs(self.lesion)
        self.logic.jobs.lesions.removeView()
        if self.pick([True, False]):
            self.check_undone_and_redone()
        del self.image.lesions[self.index]
        self.index = len(self.image.lesions) - 1 if self.image.lesions else None

    def check_undone_and_redone(self):
        self.logic.undo()
        assert len(self.views()) == len(self.image.lesions)
        self.logic.redo()

    def delete_image(self):
        needs(self.image)
        volume, browser = self.volume(), self.browser()
        for node in filter(None, (volume, browser)):
            slicer.mrmlScene.RemoveNode(node)
        del self.images[self.name]
        self.name = self.index = None

    def reopen(self):
        scene.save_and_reopen(self.folder)

    def import_again(self):
        needs(0 < len(self.images) < 3)
        assert slicer.mrmlScene.WriteToMRB(str(self.folder / "twin.mrb"))
        for name in list(self.images):
            renamed = next(self.names)
            self.volume(name).SetName(renamed)
            self.images[renamed] = copy.deepcopy(self.images[name])
        slicer.mrmlScene.ReadFromMRB(str(self.folder / "twin.mrb"), False)
        self.choose()

    # What must hold

    def check(self):
        assert sum(len(each.views()) for each in StoredImage.all()) == sum(len(i.lesions) for i in self.images.values())
        for name, image in self.images.items():
            for index, (view, known) in enumerate(zip(self.views(name), image.lesions, strict=True)):
                is_chosen = (name, index) == (self.name, self.index)
                self.check_view(view, known, image, self.volume(name), is_chosen)
                assert is_shown(view.part(Part.SEGMENTATION)) == (name == self.name)
                assert is_shown(view.part(Part.BOX)) == is_chosen

    def check_view(self, view, known, image, volume, is_chosen):
        outlines = {frame: Outline(mask) for frame, mask in known.masks.items()}
        largest = max(sorted(known.masks), key=lambda frame: known.masks[frame].sum())
        measured = View(image.model(), outlines, largest)
        lesion = Lesion("", Organ.NODULE, (measured,), worksheet=known.worksheet, wants_biopsy=known.wants_biopsy)
        rows = assess_lesion(lesion).rows()
        node, key = view.part(Part.SEGMENTATION), view.record.segmentId
        on_screen = scene.mask_of(node, key, volume) if key in scene.segment_ids(node) else np.zeros(1, bool)
        lines = {Part.DIAMETER_1: [], Part.NEEDLE: []}
        if image.frame in known.masks:
            assert np.array_equal(on_screen, known.masks[image.frame])
            here = assess_view(lesion, dataclasses.replace(measured, frame=image.frame))
            rows += here.rows()
            lines[Part.DIAMETER_1] = here.measurements.diameters[0]
            lines[Part.NEEDLE] = [here.biopsy.path.entry, here.biopsy.target] if here.biopsy else []
        else:
            assert not on_screen.any()
        check_rows(rows_of(view.lesion), rows)
        for part, indices in lines.items():
            line = view.part(part)
            drawn = slicer.util.arrayFromMarkupsControlPoints(line, world=True) if line else []
            expected = [scene.world(volume, *point) for point in indices]
            assert np.ravel(drawn) == pytest.approx(np.ravel(expected), abs=0.02)
            assert is_chosen or not is_shown(line)


def check_rows(table, rows):
    expected = {label: (value, unit) for label, value, unit in rows}
    assert table.keys() == expected.keys()
    for label, (value, unit) in expected.items():
        if isinstance(value, float):  # the last digit may round either way
            assert float(table[label]) == pytest.approx(float(shown(value, unit)), abs=0.101), label
        else:
            assert table[label] == (as_text(value) if isinstance(value, str) else shown(value, unit)), label


WEIGHTS = {
    RandomUser.load: 2,
    RandomUser.choose: 3,
    RandomUser.outline: 4,
    RandomUser.correct: 3,
    RandomUser.follow: 2,
    RandomUser.edit: 2,
    RandomUser.fill_worksheet: 2,
    RandomUser.plan: 3,
    RandomUser.mark: 2,
    RandomUser.scroll: 4,
    RandomUser.calibrate: 3,
    RandomUser.move: 1,
    RandomUser.remove_lesion: 1,
    RandomUser.delete_image: 1,
    RandomUser.reopen: 1,
    RandomUser.import_again: 1,
}


@pytest.mark.parametrize("seed", range(6))
def test_what_is_shown_is_what_a_fresh_computation_gives(thyroid, tmp_path, seed):
    user, done = RandomUser(thyroid, seed, tmp_path), []
    actions = [action for action, weight in WEIGHTS.items() for _ in range(weight)]
    while len(done) < STEPS:
        action = user.pick(actions)
        with contextlib.suppress(NotNowError):
            action(user)
            done.append(action.__name__)
            print(action.__name__, user.name, user.index)
            user.check()
