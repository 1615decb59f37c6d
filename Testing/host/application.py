"""Starts real MRML, and gives `slicer` what the application would."""

import atexit
import functools
import importlib
import os
import shutil
import sys
import tempfile
import types
from pathlib import Path

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")

import slicer
import vtk
from PySide6 import QtCore, QtWidgets

from Testing.host import pythonqt

ROOT = Path(__file__).parents[2]
MODULES = ("FibroidSegmentation", "ThyroidNcut")
_LOGICS = ("Volumes", "Markups", "Segmentations", "Sequences", "Tables", "Terminologies")
vtk_errors = []


class _Application(QtCore.QObject):
    """`slicer.app`, in testing mode and without a main window."""

    startupCompleted = QtCore.Signal()
    applicationName = QtCore.Property(str, lambda _self: "Slicer")
    defaultScenePath = QtCore.Property(str, lambda _self: str(Path.home()))

    def __init__(self, logic):
        super().__init__()
        self._logic, self._manager = logic, _ModuleManager()

    def applicationLogic(self):
        return self._logic

    def moduleManager(self):
        return self._manager

    def layoutManager(self):
        return None

    def topLevelWidgets(self):
        return []

    def testingEnabled(self):
        return True

    def translate(self, _context, text):
        return text

    def clipboard(self):
        return QtWidgets.QApplication.clipboard()

    def processEvents(self):
        QtWidgets.QApplication.processEvents()


class _ModuleManager(QtCore.QObject):
    moduleAboutToBeUnloaded = QtCore.Signal(str)


def _keep_vtk_errors():
    @vtk.calldata_type(vtk.VTK_STRING)
    def keep(_caller, _event, text):
        vtk_errors.append(text)

    window = vtk.vtkStringOutputWindow()
    window.AddObserver(vtk.vtkCommand.ErrorEvent, keep)
    vtk.vtkOutputWindow.SetInstance(window)
    vtk.vtkLogger.SetStderrVerbosity(vtk.vtkLogger.VERBOSITY_OFF)
    sys.excepthook = lambda _kind, error, _trace: pythonqt.slot_errors.append(
        error
    )  # VTK reports an observer's exception here


def _keep_hierarchy_in_step(scene):
    """In the application, the Data module's Qt side takes an item away with its node, and keeps one tree."""

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def on_removing(_scene, _event, node):
        if scene.IsClosing() or node.IsA("vtkMRMLSubjectHierarchyNode"):
            return
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)

    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, on_removing)
    scene.AddObserver(scene.StartCloseEvent, lambda *_: scene.GetSubjectHierarchyNode().RemoveAllItems(False))
    for event in (scene.EndCloseEvent, scene.EndImportEvent):
        scene.AddObserver(event, lambda *_: slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(scene), 1.0)


def _start_mrml():
    folder = tempfile.mkdtemp(prefix="sonocut-host-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    scene = slicer.mrmlScene = slicer.vtkMRMLScene()
    scene.AddNode(slicer.vtkMRMLCrosshairNode())
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    cache, transfers = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    cache.SetRemoteCacheDirectory(folder)
    transfers.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(transfers)
    logic = slicer.vtkSlicerApplicationLogic()
    logic.SetMRMLScene(scene)
    logic.SetTemporaryPath(folder)
    logic.SetSliceLogics(vtk.vtkCollection())
    logic.SetViewLogics(vtk.vtkCollection())
    logics = {"Colors": slicer.vtkSlicerColorLogic()}
    for name in _LOGICS:
        suffix = "ModuleLogic" if name in ("Segmentations", "Terminologies") else "Logic"
        logics[name] = getattr(slicer, f"vtkSlicer{name}{suffix}")()
    for name, module_logic in logics.items():
        module_logic.SetMRMLApplicationLogic(logic)
        logic.SetModuleLogic(name, module_logic)
        module_logic.SetMRMLScene(scene)
    logics["Colors"].AddDefaultColorNodes()
    logic.SetColorLogic(logics["Colors"])
    _keep_hierarchy_in_step(scene)
    return logic, logics


@functools.cache
def start():
    """Start once. The returned objects must stay alive."""
    _keep_vtk_errors()
    qt_application = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])
    logic, logics = _start_mrml()
    vtk_errors.clear()  # the wheel has no terminology or colour files, and says so
    for name in dir(slicer):  # the wheel offers these, and the application does not
        if name.startswith("vtkITK") or (name in vars(slicer.util) and not name.startswith("_") and name != "util"):
            delattr(slicer, name)
    sys.modules["qt"], sys.modules["ctk"] = pythonqt.build_qt(), types.ModuleType("ctk")
    pythonqt.proxy_class(_ModuleManager)
    slicer.app = pythonqt.proxy_class(_Application)(logic)
    slicer.modules = types.SimpleNamespace(
        **{name.lower(): types.SimpleNamespace(logic=lambda m=m: m) for name, m in logics.items()}
    )
    if folder := os.environ.get("SLICER_PYTHON_DIR"):
        slicer.__path__.append(str(Path(folder, "slicer").resolve(strict=True)))
        _name_other_widgets()
    else:
        slicer.__path__.append(str(Path(__file__).with_name("standins")))
    return qt_application, logic, logics


def _name_other_widgets():
    """Slicer's wrapper compares each widget's class with these. They are names only; none can be made."""
    names = {
        sys.modules[
            "ctk"
        ]: "ctkCheckBox ctkCheckablePushButton ctkSliderWidget ctkDoubleSlider ctkDoubleSpinBox ctkComboBox "
        "ctkRangeWidget ctkDoubleRangeSlider ctkPathLineEdit ctkDirectoryButton ctkColorPickerButton",
        slicer: "qMRMLSliderWidget qMRMLSpinBox qMRMLRangeWidget qMRMLNodeComboBox",
    }
    for module, listed in names.items():
        for name in listed.split():
            setattr(module, name, type(name, (), {"__init__": None}))


class _ModuleHolder:
    """The properties of qSlicerScriptedLoadableModule that a module may set."""

    __slots__ = (
        "acknowledgementText",
        "categories",
        "contributors",
        "dependencies",
        "helpText",
        "icon",
        "path",
        "title",
    )


@functools.cache
def load(name, folder=None):
    """Import a module as Slicer does, with only its own folder on the path. Returns it and its instance."""
    start()
    sys.path.insert(0, str(folder or ROOT / name))
    module = importlib.import_module(name)
    holder = _ModuleHolder()
    holder.path = module.__file__
    setattr(slicer.modules, name.lower(), holder)
    return module, getattr(module, name)(holder)


def open_panel(name):
    """A module's widget, set up and showing."""
    start()
    qt = sys.modules["qt"]
    parent = qt.QWidget()
    qt.QVBoxLayout(parent)
    widget = getattr(load(name)[0], f"{name}Widget")(parent)
    widget.setup()
    parent.resize(420, 600)
    parent.show()
    widget.enter()
    return widget


def close_panel(widget):
    """Leave nothing that observes the scene."""
    widget.cleanup()
    widget.parent.hide()


def idle():
    """Let timers fire, as between two actions of a user."""
    for _ in range(3):
        slicer.app.processEvents()
