"""PySide6 behind a proxy that accepts no more than PythonQt does.

Properties are attributes, keyword arguments are refused, and signals connect by string. An exception in a slot,
which Qt would swallow, is kept in `slot_errors` so that it can fail the test.
"""

import inspect
import types

from PySide6 import QtCore, QtGui, QtWidgets

slot_errors = []

_QT6_ONLY = {"checkStateChanged", "accessibleIdentifier", "setAccessibleIdentifier"}
_classes = {}
_proxies = {}


class _Enum(int):
    raw = None

    def __or__(self, other):
        return wrap(self.raw | other.raw)


def wrap(value):
    """A PySide value as PythonQt would give it."""
    if isinstance(value, list):
        return tuple(map(wrap, value))
    if hasattr(value, "value") and isinstance(type(value), type(QtCore.Qt.AlignmentFlag)):
        number = _Enum(value.value)
        number.raw = value
        return number
    known = next((base for base in type(value).__mro__ if base in _classes), None)
    if known is None:
        return value
    if id(value) not in _proxies:
        _adopt(object.__new__(_classes[known]), value)
    return _proxies[id(value)]


def unwrap(value):
    """The PySide object behind a proxy."""
    return value.raw if isinstance(value, _Enum) else value.__dict__["_raw"] if isinstance(value, _Proxy) else value


def _adopt(proxy, raw):
    proxy.__dict__.update(_raw=raw, _slots={})
    _proxies[id(raw)] = proxy


def _method(function):
    def call(*arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments")
        return wrap(function(*map(unwrap, arguments)))

    return call


def _arity(slot):
    parameters = inspect.signature(slot).parameters.values()
    return (
        99
        if any(p.kind is p.VAR_POSITIONAL for p in parameters)
        else sum(p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    )


class _Signal:
    def __init__(self, proxy, signature):
        self._proxy, self._signature = proxy, signature

    def _listeners(self):
        raw, slots = self._proxy._raw, self._proxy._slots
        if self._signature not in slots:
            listeners = slots[self._signature] = []
            name, types_ = self._signature.rstrip(")").split("(")
            count = len(types_.split(",")) if types_ else 0

            def relay(*values):
                for slot in list(listeners):
                    try:
                        slot(*map(wrap, values[: min(count, _arity(slot))]))
                    except Exception as error:
                        slot_errors.append(error)

            relays = (lambda: relay(), lambda value: relay(value), lambda first, second: relay(first, second))
            getattr(raw, name).connect(relays[count])
        return slots[self._signature]

    def connect(self, slot):
        self._listeners().append(slot)
        return True

    def disconnect(self, slot):
        found = slot in self._listeners()
        if found:
            self._listeners().remove(slot)
        return found


def signals_of(raw):
    """The signatures of an object's signals, longest first."""
    meta = raw.metaObject()
    methods = (meta.method(index) for index in range(meta.methodCount()))
    found = [
        bytes(m.methodSignature().data()).decode()
        for m in methods
        if m.methodType() == QtCore.QMetaMethod.MethodType.Signal
    ]
    found = [signature for signature in found if signature.split("(")[0] not in _QT6_ONLY]
    return sorted(found, key=len, reverse=True)


def _converted(value, type_name):
    if type_name == "QString":
        return str(value)
    if type_name in ("int", "double", "bool"):
        if not isinstance(value, int | float):
            raise AttributeError(f"a {type_name} property does not take {value!r}")
        return {"int": int, "double": float, "bool": bool}[type_name](value)
    return list(value) if type_name == "QStringList" else unwrap(value)


class _Meta(type):
    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return _member(cls._pyside, name)


def _member(owner, name):
    member = getattr(owner, name)
    if isinstance(member, type(QtCore.Qt.AlignmentFlag)):
        return types.SimpleNamespace(**{key: wrap(value) for key, value in member.__members__.items()})
    return _method(member) if callable(member) else wrap(member)


class _Proxy(metaclass=_Meta):
    _pyside = None

    def __init__(self, *arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments")
        _adopt(self, self._pyside(*map(unwrap, arguments)))

    def _property(self, name):
        if not isinstance(self._raw, QtCore.QObject):
            return None
        meta = self._raw.metaObject()
        index = meta.indexOfProperty("objectName" if name == "name" else name)
        return meta.property(index) if index >= 0 else None

    def __getattr__(self, name):
        raw = self._raw
        if name.startswith("_") or name in _QT6_ONLY:
            raise AttributeError(name)
        if found := self._property(name):
            return wrap(raw.property(found.name()))
        if isinstance(raw, QtCore.QObject):
            if name == "className":
                return raw.metaObject().className
            if name in ("connect", "disconnect"):
                return lambda signature, slot: (
                    signature in signals_of(raw) and getattr(_Signal(self, signature), name)(slot)
                )
            if name == "findChildren":
                return lambda kind: wrap(raw.findChildren(kind._pyside))
            if isinstance(getattr(type(raw), name, None), QtCore.Signal):
                return _Signal(
                    self, next(signature for signature in signals_of(raw) if signature.startswith(f"{name}("))
                )
        return _member(raw, name)

    def __setattr__(self, name, value):
        found = self._property(name)
        if found is None or not found.isWritable():
            raise AttributeError(f"{type(self).__name__} has no writable property {name}")
        self._raw.setProperty(found.name(), _converted(value, found.typeName()))


def proxy_class(pyside, name=None):
    """The PythonQt-like class for a PySide one."""
    base = next((_classes[parent] for parent in pyside.__mro__[1:] if parent in _classes), _Proxy)
    _classes[pyside] = _Meta(name or pyside.__name__, (base,), {"_pyside": pyside})
    return _classes[pyside]


def build_qt():
    """The `qt` module: only the classes that the extension and Slicer's own Python name."""
    module = types.ModuleType("qt")
    names = {
        QtCore: "QObject QTimer QFile QSettings Qt QSize QUrl",
        QtGui: "QColor QIcon QBrush QKeySequence QShortcut QAction QDesktopServices",
        QtWidgets: "QWidget QLayout QVBoxLayout QHBoxLayout QGridLayout QFormLayout QSizePolicy QFrame QLabel "
        "QAbstractButton QPushButton QToolButton QCheckBox QComboBox QLineEdit QSpinBox QDoubleSpinBox QSlider "
        "QTextEdit QGroupBox QProgressBar QDialog QFileDialog QMessageBox QMenu QScrollArea QTabWidget "
        "QAbstractItemView QTreeWidget QTreeWidgetItem",
    }
    for source, listed in names.items():
        for name in listed.split():
            setattr(module, name, proxy_class(getattr(source, name)))
    return module
