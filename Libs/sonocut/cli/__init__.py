"""The `sonocut` command."""
