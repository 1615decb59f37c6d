"""The three owners in a scene: an image, a lesion and a view. Each is a hidden node with a record and references.

Everything else that SonoCut puts in a scene is tied to one of them, shows with it and goes with it.
"""

import dataclasses
import enum
import functools
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import slicer
from slicer import vtkMRMLNode, vtkMRMLScriptedModuleNode, vtkMRMLSegmentationNode, vtkMRMLVolumeNode

from sonocut.errors import SonoCutError
from sonocut_slicer.mrml.nodes import allLinked, inScene, link, linked, nodesOf
from sonocut_slicer.store import attributes
from sonocut_slicer.store.records import FORMAT, ImageRecord, LesionRecord, OutlineRecord, StructureRecord, ViewRecord

Record = TypeVar("Record", ImageRecord, LesionRecord, ViewRecord)

_NODE_CLASS = "vtkMRMLScriptedModuleNode"
_FORMAT, _RECORD, _OUTLINE = "Format", "Record", "Outline"
_IS_OURS = "IsMadeBySonoCut"
_KEY_LETTERS = 12


class Part(enum.StrEnum):
    """The nodes that an owner can have. Each value is the role of the reference to it."""

    # Of an image
    SKIN = "Skin"
    SKIN_LINE = "SkinLine"
    SCALE_LINE = "ScaleLine"
    BEAM = "Beam"
    STRUCTURES = "Structures"
    REGIONS = "Regions"
    # Of a lesion
    TABLE = "Table"
    # Of a view: the outline, the user's handles, and what is drawn
    SEGMENTATION = "Segmentation"
    BOX = "Box"
    FIRST_CALIPER = "Caliper1"
    SECOND_CALIPER = "Caliper2"
    INSIDE = "Inside"
    OUTSIDE = "Outside"
    ENTRY = "Entry"
    DIAMETER_1 = "Diameter1"
    DIAMETER_2 = "Diameter2"
    DIAMETER_3 = "Diameter3"
    TARGET = "Target"
    NEEDLE = "Needle"
    PROPOSED_NEEDLE = "ProposedNeedle"
    TREATMENT = "Treatment"
    SPOTS = "Spots"
    BLOCKED_SPOTS = "BlockedSpots"
    CONE = "Cone"
    # Spelled as in format 1, whose stages are taken over
    FILTERED_STAGE = "Stagefiltered"
    SUPERPIXEL_STAGE = "Stagesuperpixels"
    PARTITION_STAGE = "Stagepartition"


def newKey() -> str:
    """A name that nothing else has."""
    return uuid.uuid4().hex[:_KEY_LETTERS]


def markAsOurs(node: vtkMRMLNode) -> None:
    """Note that SonoCut made a node, and so may name and remove it."""
    node.GetDisplayNode().SetAttribute(attributes.PREFIX + _IS_OURS, "true")


def isOurs(node: vtkMRMLNode) -> bool:
    """Whether `markAsOurs` was given this node. The mark is on its display node, which no frame of a cine replaces."""
    display = node.GetDisplayNode()
    return display is not None and attributes.has(display, _IS_OURS)


@dataclass(frozen=True)
class Owner(Generic[Record]):
    """A hidden node that holds one record."""

    node: vtkMRMLScriptedModuleNode
    kind: ClassVar[str]
    recordClass: ClassVar[Any]

    @classmethod
    def absent(cls) -> Self:
        """An owner that is not in the scene yet."""
        node = vtkMRMLScriptedModuleNode()
        node.SetName(f"SonoCut {cls.kind}")
        node.SetHideFromEditors(True)
        attributes.write(node, attributes.KIND, cls.kind)
        attributes.write(node, _FORMAT, FORMAT)
        return cls(node)

    @classmethod
    def all(cls) -> list[Self]:
        """The scene's owners of this kind, oldest first. Those saved by a later SonoCut are left alone."""
        ofKind = (node for node in nodesOf(_NODE_CLASS) if attributes.read(node, attributes.KIND, str) == cls.kind)
        return [cls(node) for node in ofKind if attributes.read(node, _FORMAT, int) == FORMAT]

    @property
    def exists(self) -> bool:
        """Whether it is in the scene."""
        return inScene(self.node) is not None

    def add(self, record: Record) -> None:
        """Put it into the scene."""
        attributes.write(self.node, _RECORD, record)
        slicer.mrmlScene.AddNode(self.node)

    @property
    def record(self) -> Record:
        """What it holds."""
        record: Record = attributes.read(self.node, _RECORD, self.recordClass) or self.recordClass()
        return record

    def change(self, **values: Any) -> None:
        """Give some of the record's fields new values."""
        attributes.write(self.node, _RECORD, dataclasses.replace(self.record, **values))

    def part(self, part: Part) -> vtkMRMLNode | None:
        """One of its nodes, if it has that."""
        return linked(self.node, part)

    def setPart(self, part: Part, node: vtkMRMLNode | None) -> None:
        """Make a node its own."""
        link(self.node, part, node)

    def parts(self) -> dict[Part, vtkMRMLNode]:
        """All of its nodes."""
        return {Part(role): node for role, node in allLinked(self.node).items() if role in _PART_ROLES}


_PART_ROLES = frozenset(Part)


class StoredImage(Owner[ImageRecord]):
    """What is kept for one volume node."""

    kind = "image"
    recordClass = ImageRecord

    @classmethod
    def of(cls, volume: vtkMRMLVolumeNode) -> "StoredImage":
        """A volume's own, or an absent one if nothing is kept for it yet."""
        return next((image for image in cls.all() if image.volume is volume), None) or cls.absent()

    @property
    def volume(self) -> vtkMRMLVolumeNode | None:
        """None once the user has deleted it."""
        return linked(self.node, "Volume")

    def addFor(self, volume: vtkMRMLVolumeNode) -> None:
        """Put it into the scene, if it is not there yet."""
        if not self.exists:
            link(self.node, "Volume", volume)  # first, or it would be removed as the record of no image
            self.add(ImageRecord())

    def segmentationOf(self, structure: StructureRecord) -> vtkMRMLSegmentationNode | None:
        """The node that holds a structure's segment."""
        return linked(self.node, f"Structure{structure.key}")

    def setSegmentationOf(self, structure: StructureRecord, node: vtkMRMLSegmentationNode | None) -> None:
        """Say which node holds a structure's segment."""
        link(self.node, f"Structure{structure.key}", node)

    def views(self) -> list["StoredView"]:
        """The views that lie on it."""
        return [view for view in StoredView.all() if view.image == self]

    def segmentations(self) -> list[vtkMRMLSegmentationNode]:
        """The nodes that hold its outlines and structures."""
        nodes = [view.part(Part.SEGMENTATION) for view in self.views()]
        nodes += [self.segmentationOf(structure) for structure in self.record.structures]
        nodes += [self.part(Part.STRUCTURES), self.part(Part.REGIONS)]
        return [node for node in dict.fromkeys(nodes) if node]


class StoredLesion(Owner[LesionRecord]):
    """What is kept for one lesion."""

    kind = "lesion"
    recordClass = LesionRecord

    def views(self) -> list["StoredView"]:
        """Its views, oldest first."""
        count = self.node.GetNumberOfNodeReferences(_VIEWS_ROLE)
        nodes = (inScene(self.node.GetNthNodeReference(_VIEWS_ROLE, index)) for index in range(count))
        return [StoredView(node) for node in nodes if node]

    def setViews(self, views: list["StoredView"]) -> None:
        """Make these its views."""
        self.node.RemoveNodeReferenceIDs(_VIEWS_ROLE)
        for view in views:
            self.node.AddNodeReferenceID(_VIEWS_ROLE, view.node.GetID())
            link(view.node, "Lesion", self.node)

    @property
    def earlier(self) -> "StoredLesion | None":
        """The lesion of an earlier exam that it is paired with."""
        node = linked(self.node, "Earlier")
        return StoredLesion(node) if node else None

    def setEarlier(self, earlier: "StoredLesion | None") -> None:
        """Pair it with a lesion of an earlier exam, or with none."""
        link(self.node, "Earlier", earlier.node if earlier else None)


_VIEWS_ROLE = "SonoCut.Views"


class StoredView(Owner[ViewRecord]):
    """What is kept for one lesion on one image."""

    kind = "view"
    recordClass = ViewRecord

    @classmethod
    def withBox(cls, roi: vtkMRMLNode | None) -> "StoredView | None":
        """The view whose box is this ROI. A clone of it has none."""
        node = linked(roi, "View") if roi else None
        return cls(node) if node and linked(node, Part.BOX) is roi else None

    def setBox(self, roi: vtkMRMLNode) -> None:
        """Make a ROI its box."""
        self.setPart(Part.BOX, roi)
        link(roi, "View", self.node)

    @property
    def lesion(self) -> StoredLesion:
        """The lesion that it shows."""
        return StoredLesion(linked(self.node, "Lesion"))

    @property
    def image(self) -> StoredImage:
        """The image that it lies on."""
        return StoredImage(linked(self.node, "Image"))

    def setImage(self, image: StoredImage) -> None:
        """Say which image it lies on."""
        link(self.node, "Image", image.node)

    def outlineAt(self, position: int) -> OutlineRecord | None:
        """How the outline on a frame was made."""
        return attributes.read(self.node, f"{_OUTLINE}{position}", OutlineRecord)

    def outlines(self) -> Mapping[int, OutlineRecord | None]:
        """What `outlineAt` now gives for each frame that has a record."""
        return _outlinesOf(self.node, self.node.GetMTime())

    def setOutlineAt(self, position: int, record: OutlineRecord | None) -> None:
        """Keep how the outline on a frame was made."""
        attributes.write(self.node, f"{_OUTLINE}{position}", record)


@functools.lru_cache(maxsize=1)
def _outlinesOf(node: vtkMRMLScriptedModuleNode, _changed: int) -> Mapping[int, OutlineRecord | None]:
    prefix, view = attributes.PREFIX + _OUTLINE, StoredView(node)
    positions = [int(name.removeprefix(prefix)) for name in node.GetAttributeNames() if name.startswith(prefix)]
    return {position: view.outlineAt(position) for position in positions}


def checkFormat() -> None:
    """Refuse a scene whose records this SonoCut cannot read."""
    for node in nodesOf(_NODE_CLASS):
        savedFormat = attributes.read(node, _FORMAT, int) or FORMAT
        if savedFormat > FORMAT:
            raise SonoCutError(
                f"This scene was saved by a later SonoCut (format {savedFormat}). Update SonoCut to work on it."
            )
