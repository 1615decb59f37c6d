"""From options, and from a table's rows, to the model: an `Image`, a `View` on it, and a `Lesion`."""
