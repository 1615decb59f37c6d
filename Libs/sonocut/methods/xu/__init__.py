"""Xu et al. 2015, doi:10.1371/journal.pone.0125738: split into superpixels, merge by texture."""
