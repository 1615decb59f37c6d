"""The papers' pipelines at the box's scale, finished by a shape-constrained boundary."""
