"""Accuracy, speed and memory: `python -m Testing.benchmarks`."""
