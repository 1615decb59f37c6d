"""A small box-conditioned network that runs on numpy."""
