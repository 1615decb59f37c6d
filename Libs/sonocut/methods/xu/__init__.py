"""Xu et al. 2015, PLoS ONE 10(5), doi:10.1371/journal.pone.0125738: split into superpixels, merge by texture.

Equation numbers in this folder are that paper's. The steps, in order: `bilateral`, `superpixels`, `texture`,
`weights`, the cut in `graph`, and `choice`. `pipeline` runs them.
"""
