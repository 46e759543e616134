"""`python -m symlik` is the `symlik` command."""

from symlik_cli import main

main(prog_name="symlik")
