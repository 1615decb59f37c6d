"""`python -m sonocut` is the `sonocut` command."""

from sonocut.cli.main import console

if __name__ == "__main__":
    raise SystemExit(console())
