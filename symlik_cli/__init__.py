"""The `symlik` command. It stands outside the `symlik` package so that `--help` need not import SymPy."""

import atexit
import gc
import os
import warnings

import click

from symlik_cli.check import check
from symlik_cli.common import Commands
from symlik_cli.derive import derive
from symlik_cli.fit import fit


@click.group(cls=Commands, commands=[derive, check, fit], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symlik-engine")
def main() -> None:
    """From a density to checked lecture notes."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    # A short run that builds many small objects collects rarely and not at exit, and needs no BLAS threads.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once a block this large has been freed, glibc reuses the memory of NumPy's temporaries in place of mapping more.
    bytes(1 << 24)
