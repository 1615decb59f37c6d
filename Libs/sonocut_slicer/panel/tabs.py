"""The tabs below the list. Which of them a module has follows from its organ's traits."""

import typing
from collections.abc import Callable

import qt

from sonocut.organs import ORGANS
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.panel.runner import Runner
from sonocut_slicer.panel.sections.biopsy import BiopsyTab
from sonocut_slicer.panel.sections.exam import ExamTab
from sonocut_slicer.panel.sections.hifu import HifuTab
from sonocut_slicer.panel.sections.image import ImageTab
from sonocut_slicer.panel.sections.partition import PartitionRows
from sonocut_slicer.panel.sections.protocol import ProtocolTab
from sonocut_slicer.panel.sections.settings import SettingsTab
from sonocut_slicer.panel.sections.sizes import KnownSizeRow, SizesTab
from sonocut_slicer.panel.sections.tirads import TiradsTab
from sonocut_slicer.panel.state import PanelState, Section
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.store.owners import StoredView

_MARGIN = 2
_LEAST_HEIGHT = 150


class Tab(Section, typing.Protocol):
    """One page."""

    title: str


def _scrolling(content: qt.QWidget) -> qt.QScrollArea:
    """A page scrolls on its own, so that the status and the list stay in sight."""
    page = qt.QWidget()
    layout = qt.QVBoxLayout(page)
    layout.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
    layout.addWidget(content)
    layout.addStretch(1)
    area = qt.QScrollArea()
    area.widgetResizable = True
    area.setFrameShape(qt.QFrame.NoFrame)
    area.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


class Tabs:
    """Only the page in sight is kept up to date."""

    def __init__(
        self, jobs: Jobs, tools: Tools, runner: Runner, goTo: Callable[[StoredView], None], reset: Callable[[], None]
    ) -> None:
        traits, run = ORGANS[jobs.selection.organ], runner.run
        self._pages: list[Tab] = [SizesTab(KnownSizeRow(jobs.lesions, run) if traits.takes_known_size else None)]
        if traits.has_worksheet:
            self._pages.append(TiradsTab(jobs.lesions, run))
        if traits.has_biopsy_plan:
            self._pages.append(BiopsyTab(jobs, tools, run, traits.roles))
        if traits.has_hifu_plan:
            self._pages += [ProtocolTab(jobs.lesions, run), HifuTab(jobs, tools, run)]
        self._imagePage = ImageTab(jobs.calibrating, tools, run)
        extras: list[Section] = [PartitionRows(jobs.partition, tools, run)] if traits.has_partition else []
        self.settings = SettingsTab(jobs, runner, reset, extras)
        self._pages += [ExamTab(jobs, run, goTo), self._imagePage, self.settings]
        self.widget = qt.QTabWidget()
        self.widget.objectName = "tabs"
        self.widget.setMinimumHeight(_LEAST_HEIGHT)
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
        for page in self._pages:
            self.widget.addTab(_scrolling(page.widget), page.title)

    def openImagePage(self) -> None:
        """Turn to the image's scale."""
        self.widget.currentIndex = self._pages.index(self._imagePage)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        self._pages[self.widget.currentIndex].show(state)
