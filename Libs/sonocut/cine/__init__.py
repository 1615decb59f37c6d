"""The parts of following a lesion through a cine; `sonocut.tracking` puts them together."""
