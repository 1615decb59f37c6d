"""The segmentation methods, one folder each; steps that several use sit beside them."""
