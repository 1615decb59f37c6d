"""The one package that Slicer does not bundle."""

import importlib
import importlib.util
import subprocess

from slicer.i18n import tr as _

from sonocut.errors import SonoCutError


def isReady(method: str) -> bool:
    """Whether a method can run without an install."""
    return method == "learned" or importlib.util.find_spec("skimage") is not None


def ensureScikitImage(method: str) -> None:
    """Ask to install scikit-image if the method needs it."""
    if isReady(method):
        return
    from slicer.packaging import pip_ensure

    reason = ""
    try:
        pip_ensure("scikit-image", requester="SonoCut")
    except (RuntimeError, subprocess.CalledProcessError, OSError) as error:
        reason = f" ({error})"
    importlib.invalidate_caches()
    if not isReady(method):
        raise SonoCutError(
            _(
                "The {method} method needs scikit-image, which was not installed{reason}. Use the learned "
                "method, or run "
                "this in the Python console: {command}"
            ).format(method=method, reason=reason, command='slicer.util.pip_install("scikit-image")')
        )
