"""The `symlik` command. It stands outside the `symlik` package so that `--help` need not import SymPy."""
