"""`python -m exactssp` is the `exactssp` command."""

from exactssp.cli import run

if __name__ == "__main__":
    run()
