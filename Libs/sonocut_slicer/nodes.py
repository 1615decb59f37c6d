"""Small things done to any MRML node."""

import json
import urllib.parse
from typing import Any

import slicer

Node = Any
PREFIX = "SonoCut."


def inScene(node: Node) -> Node:
    """The node, or None if it has been deleted."""
    return node if node is not None and slicer.mrmlScene.IsNodePresent(node) else None


def nodesOf(className: str) -> list[Node]:
    """The scene's nodes of a class or its subclasses."""
    return list(slicer.util.getNodesByClass(className))


def pack(value: Any) -> str:
    """JSON without any character that scene files or segment tags treat specially."""
    return urllib.parse.quote(json.dumps(value, separators=(",", ":")), safe="").replace("%", "!")


def unpack(text: str | None, default: Any = None) -> Any:
    """The value that `pack` was given."""
    return json.loads(urllib.parse.unquote(text.replace("!", "%"))) if text else default


def remember(node: Node, name: str, value: Any) -> None:
    """Keep a JSON value on a node, so that it is saved with the scene; None forgets it."""
    node.SetAttribute(PREFIX + name, None if value is None else pack(value))


def recall(node: Node, name: str, default: Any = None) -> Any:
    """A value kept by `remember`."""
    return unpack(node.GetAttribute(PREFIX + name), default)


def linked(owner: Node, role: str) -> Node:
    """The node that `link` tied to an owner, if it still exists."""
    return inScene(owner.GetNodeReference(f"SonoCut{role}"))


def link(owner: Node, role: str, node: Node) -> None:
    """Tie a node to its owner by a reference, which survives saving."""
    owner.SetNodeReferenceID(f"SonoCut{role}", node.GetID() if node else None)


def allLinked(owner: Node) -> dict[str, Node]:
    """Everything tied to an owner, by role."""
    roles = (owner.GetNthNodeReferenceRole(index) for index in range(owner.GetNumberOfNodeReferenceRoles()))
    found = {
        role.removeprefix("SonoCut"): inScene(owner.GetNodeReference(role))
        for role in roles
        if role.startswith("SonoCut")
    }
    return {role: node for role, node in found.items() if node}


def addNode(className: str, name: str) -> Node:
    """A new node with a name of its own, and with display nodes if it can be shown."""
    node = slicer.mrmlScene.AddNewNodeByClass(className, slicer.mrmlScene.GenerateUniqueName(name))
    if node.IsA("vtkMRMLDisplayableNode"):
        node.CreateDefaultDisplayNodes()
    return node
