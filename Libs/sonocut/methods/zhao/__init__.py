"""Zhao et al. 2013, Health Inf Sci Syst 1:5, doi:10.1186/2047-2501-1-5: enhance the crop, then cut its pixel graph.

Equation numbers in this folder are that paper's. The steps, in order: `homomorphic`, `diffusion`, `fractional`,
the cut in `graph`, and `choice`. `pipeline` runs them.
"""
