import pytest

from Testing.host import application, pythonqt

application.start()

import slicer  # noqa: E402 - the host comes first

from sonocut import phantoms  # noqa: E402
from Testing.host import scene  # noqa: E402
from Testing.host.view import SliceView  # noqa: E402


@pytest.fixture(autouse=True)
def clean_scene():
    """An empty scene; an exception in a slot or an observer, or a VTK error, fails the test."""
    yield
    application.idle()
    slicer.mrmlScene.Clear()
    for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        node.SetOrientation("Axial")
    errors = [*pythonqt.slot_errors, *application.vtk_errors]
    pythonqt.slot_errors.clear()
    application.vtk_errors.clear()
    if errors and isinstance(errors[0], Exception):
        raise errors[0]
    assert not errors, "\n".join(errors[:3])


def logic_of(name):
    return getattr(application.load(name)[0], f"{name}Logic")()


@pytest.fixture
def fibroid():
    return logic_of("FibroidSegmentation")


@pytest.fixture
def thyroid():
    return logic_of("ThyroidNcut")


@pytest.fixture(params=application.MODULES)
def logic(request):
    return logic_of(request.param)


@pytest.fixture
def choose():
    """Give a logic an image (a phantom's, unless one is passed) and a ROI. Returns its parameters."""

    def choose(logic, scan=None, volume=None, box=None):
        scan = scan or phantoms.nodule()
        parameters = logic.getParameterNode()
        parameters.inputVolume = volume or scene.add_volume(scan.image, scan.spacing)
        parameters.inputROI = scene.add_roi(parameters.inputVolume, box or scan.box)
        return parameters

    return choose


@pytest.fixture
def panel():
    opened = []
    yield lambda name: opened.append(application.open_panel(name)) or opened[-1]
    for widget in opened:
        application.close_panel(widget)


@pytest.fixture(scope="session")
def view():
    """One view that outlives every scene, as in the application."""
    return SliceView()
