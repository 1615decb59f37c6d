"""Zhao et al. 2013, doi:10.1186/2047-2501-1-5: enhance the crop, then cut its pixel graph."""
