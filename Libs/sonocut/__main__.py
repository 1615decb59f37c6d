"""`python -m sonocut` is the `sonocut` command."""

from sonocut.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
