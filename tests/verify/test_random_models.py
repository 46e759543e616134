"""A quick slice of `benchmarks/random_models.py`."""

import subprocess
import sys
from pathlib import Path

COMMAND = Path(__file__).parents[2] / "benchmarks" / "random_models.py"


def test_no_answer_for_a_random_model_is_wrong():
    command = [sys.executable, COMMAND, "--count", "8", "--seconds", "120"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(run.stdout.split()[2]) > 20
