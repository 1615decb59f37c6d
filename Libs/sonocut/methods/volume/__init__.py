"""Any method for frames, applied to a lesion of any shape in a volume. `pipeline` tells the steps.

The work is done on the cells of a `Block`. A lesion is held there as a mask, or as a depth: each cell's distance from
the lesion's surface, which is positive inside.
"""
