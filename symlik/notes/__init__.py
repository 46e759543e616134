"""Documents made of derivations: lecture notes, fragments, slides and exercise sheets."""

from symlik.notes.exercises import Exercises
from symlik.notes.notes import Notes, notes_of
from symlik.render.document import Latex
from symlik.render.notation import Notation

__all__ = ["Exercises", "Latex", "Notation", "Notes", "notes_of"]
