"""The fitted weights. `python -m Training.ncut` writes this file."""

from sonocut.kinds import Organ
from sonocut.methods.ncut.chain import ChainWeights
from sonocut.methods.ncut.cut import CutWeights

ANY_BOX = ChainWeights(
    sizes=(0.38, 0.46, 0.55, 0.66, 0.78, 0.92),
    size_odds=[-2.908, -1.922, 0.97, 1.427, 1.328, 1.684],
    dark_odds=0.894,
    edges=[4.515, -0.107, -1.042, -0.311, -0.434],
    dark_rises=[1.094, 0.605, -0.842, 0.526],
    bright_rises=[-0.115, 0.269, -0.006, -0.993],
    region=0.587,
    roundness=2.67,
    log_bend=-3.673,
    log_trust=-2.752,
)
TIGHT_BOX = ChainWeights(
    sizes=(0.82, 0.9, 0.98),
    size_odds=[-2.89, -3.111, 3.144],
    dark_odds=-0.202,
    edges=[3.312, -1.199, -1.325, -0.705, -0.495],
    dark_rises=[0.855, 0.648, -0.931, 0.394],
    bright_rises=[-0.387, -0.086, 0.812, 0.339],
    region=0.826,
    roundness=9.829,
    log_bend=-3.303,
    log_trust=-3.237,
)
CUTS = {
    Organ.FIBROID: CutWeights(
        pull=0.02,
        share=0.357,
        clean=0.6,
        steepness=0.357,
        blur=4.0,
        point_share=0.5,
    ),
    Organ.NODULE: CutWeights(
        pull=0.3,
        share=0.5,
        clean=0.6,
        steepness=0.714,
        blur=4.0,
        point_share=2.8,
    ),
}
