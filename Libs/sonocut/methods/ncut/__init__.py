"""A radial outline with fitted weights, corrected by a normalized cut of either paper's graph.

It has no network, but it is not free of training: `Training.ncut` fits the weights in `fitted` to outlined images.
The steps, in order: `graphs`, `cues`, `chain` and `cut`. `pipeline` runs them.
"""
