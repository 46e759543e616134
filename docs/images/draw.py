"""Draw the pictures of the README and the gallery: first pages of notes. Needs TeX and pdftoppm."""

import re
import runpy
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from symlik import Model

HERE = Path(__file__).parent

with TemporaryDirectory() as folder:
    for name in re.findall(r"images/(\w+)\.png", (HERE.parent / "gallery.md").read_text(encoding="utf-8")):
        notes = runpy.run_path(str(HERE.parents[1] / "derivations" / f"{name}.py"))["notes"]
        pdf = notes.save(Path(folder, f"{name}.pdf"))
        subprocess.run(["pdftoppm", "-png", "-gray", "-r", "80", "-singlefile", pdf, HERE / name], check=True)
    pdf = Model("X ~ Bernoulli(p)").notes().save(Path(folder, "coin.pdf"))
    crop = ["-r", "104", "-x", "66", "-y", "60", "-W", "728", "-H", "660"]
    subprocess.run(["pdftoppm", "-png", "-gray", *crop, "-singlefile", pdf, HERE / "coin"], check=True)
