"""Trains the network that guesses a lesion in a volume. Run `python -m Training.volume --help`."""
