"""The one package that Slicer does not bundle. Only Xu's superpixels need it.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import importlib
import importlib.util
import subprocess

from slicer.i18n import tr as _

from sonocut.abilities import abilities
from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Organ

INSTALL_COMMAND = 'slicer.util.pip_install("scikit-image")'


def isReady(organ: Organ, method: Method) -> bool:
    """Whether a method can run without an install."""
    return not abilities(organ, method).needs_scikit_image or importlib.util.find_spec("skimage") is not None


def ensurePackages(organ: Organ, method: Method) -> None:
    """Ask to install scikit-image if the method needs it."""
    if isReady(organ, method):
        return
    from slicer.packaging import pip_ensure

    reason = ""
    try:
        pip_ensure("scikit-image", requester="SonoCut")
    except (RuntimeError, subprocess.CalledProcessError, OSError) as error:
        reason = f" ({error})"
    importlib.invalidate_caches()
    if not isReady(organ, method):
        problem = _("This method needs scikit-image, which was not installed{reason}.").format(reason=reason)
        cure = _("Use the learned method, or run this in the Python console: {command}").format(command=INSTALL_COMMAND)
        raise SonoCutError(f"{problem} {cure}")
