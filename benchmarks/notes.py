"""The cold, verified `symlik derive` against `import sympy`. Run from the top folder: python benchmarks/notes.py"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 7


def processor_seconds(*arguments):
    before = os.times()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main():
    with tempfile.TemporaryDirectory() as folder:
        command = ["-c", "from symlik_cli import main; main()"]
        jobs = {"import sympy": ["-c", "import sympy"], "symlik --help": [*command, "--help"]}
        for output in ("normal.tex", "normal.html", "bernoulli.tex"):
            source = f"derivations/{Path(output).stem}.py"
            jobs[f"symlik derive {source} -o {output}"] = [*command, "derive", source, "-o", f"{folder}/{output}"]
        rounds = [{name: processor_seconds(*arguments) for name, arguments in jobs.items()} for _ in range(RUNS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in jobs}
    for name, seconds in medians.items():
        print(f"{name:60}{seconds:6.2f} s{seconds / medians['import sympy']:6.1f}x")


if __name__ == "__main__":
    main()
