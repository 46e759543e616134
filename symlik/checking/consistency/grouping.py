"""Group a syntax tree into a term. Where notation has two meanings, a `Reading` picks one and lists the other."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symlik.checking.consistency import quantities
from symlik.checking.consistency.terms import (
    CONSTANT,
    INDEX,
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Term,
    add,
    at,
    free_letters,
    function,
    has,
    is_parameter,
    letter,
    multiply,
    negative,
    number,
    power,
    reciprocal,
    rewritten,
    walk,
    without_hat,
)
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Ambiguity, Reading
from symlik.reader.commands import GREEK
from symlik.reader.syntax import Syntax

_BRACKETS = ("()", "[]", r"\{\}", "{}")
_ARGUMENTS = ("()", "[]", r"\{\}")
_OF_BRACKETS = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceiling"}
_FUNCTIONS = re.compile(
    r"log|exp|sqrt|abs|sign|floor|ceiling|a?(?:sin|cos|tan)|sinh|cosh|a?tanh|logit|expit|erfc?|(?:log|di|tri)gamma"
)
_BY_A_LETTER = {"Gamma": "gamma", "Phi": "Phi"}
_MOMENTS = {"E": "E", "bbE": "E", "V": "Var", "bbV": "Var", **{name: name for name in ("Var", "Cov", "Corr")}}
_MOMENTS |= {name: name for name in ("Bias", "MSE", "SD", "SE")}
_CALLED = frozenset([*"fghFGLlMIJHQRSTUKPB", "calL", "LL", "ell", "calI", "pi", "bbP", "Prob"])
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol|bm|vec|pmb|bf|underline)\s*\{?\s*$")
_VECTORS = ("w", "theta", "beta", "x")
_MATRICES = frozenset([*"ABCDHIJKMQRSUVWXZ", "Lambda", "Omega", "Phi", "Psi", "Theta"])
_SUBSCRIPT_INDICES = frozenset("ijklmnNtT")
_ESTIMATE_LABELS = re.compile(r"(?i)(?:n,?)?(?:mle?|emv|mv)?")
_RANGES = ((negative(INFINITY), INFINITY), (ZERO, INFINITY), (ZERO, ONE))

UNBRACKETED = Ambiguity("brackets", "the reach of a sum")
GUESSED_RANGE = Ambiguity("guess", "the range of an integral")


@dataclass
class Notation:
    """What the text so far has shown of its letters."""

    functions: set[str] = field(default_factory=set)
    counts: set[str] = field(default_factory=lambda: {*"nNijl"})
    size: Term = field(default_factory=lambda: letter("n"))
    """Where the latest sum over observations ended."""
    variable: Term = field(default_factory=lambda: letter("x"))
    """That of the latest integral."""
    has_pi_as_a_letter: bool = False
    has_matrices: bool = False


class TermReader:
    def __init__(self, notation: Notation, source: str, reading: Reading, is_general: bool = False) -> None:
        self.notation, self.source, self.reading = notation, source, reading
        self._in_a_moment = False
        self.is_general = is_general
        """Whether its densities are those of any one joint law."""

    def _choose(self, name: str, *options: bool) -> bool:
        return bool(self.reading.choose(Ambiguity("range", name), list(options)))

    def term(self, node: Syntax) -> Term:
        node = node.core
        if node.kind == "relation":
            return self._condition(node)
        if node.kind == "list":
            raise ReadError("this is a list, where one value is needed", node.start)
        if node.kind in ("sum", "signed"):
            return self._sum(list(node.parts if node.kind == "sum" else [node]))
        return self._product(list(node.pieces))

    def _sum(self, parts: list[Syntax]) -> Term:
        """A sum or an integral takes in the terms after it, as far as its index or its differential stands."""
        terms: list[Term] = []
        while parts:
            part = parts.pop(0)
            sign, body = (part.text, part.parts[0]) if part.kind == "signed" else ("+", part)
            pieces = list(body.pieces)
            if sign not in "+-":
                raise ReadError("this has two values", part.start)
            if pieces[0].kind == "dots" and terms and parts:
                terms = [self._continued("sum", terms, self.term(parts.pop(0)))]
                continue
            if pieces[0].core.text.startswith("arg") and parts:
                count = 1 + (pieces[0].core.text == "arg")
                inside = [_run(pieces[count:])] if pieces[count:] else []
                pieces[count:], parts = [_bracketed([*inside, *parts])], []
            if not pieces[-1].parts and pieces[-1].text in ("sum", "prod", "int") and parts:
                pieces.append(_bracketed([parts.pop(0)]))
            if reach := self._reach(pieces, parts):
                place = max(k for k, each in enumerate(pieces) if each.text in ("sum", "int"))
                taken, parts, tail = parts[:reach], parts[reach:], list[Syntax]()
                if pieces[place].text == "int":
                    last = list(taken[-1].parts[0].pieces)
                    taken[-1], tail = replace(taken[-1], parts=(_run(last[:-2]),)), last[-2:]
                pieces[place + 1 :] = [_bracketed([_run(pieces[place + 1 :]), *taken]), *tail]
            terms.append(negative(self._product(pieces)) if sign == "-" else self._product(pieces))
        return add(*terms)

    def _reach(self, pieces: list[Syntax], later: list[Syntax]) -> int:
        operator = next((each for each in reversed(pieces[:-1]) if each.text in ("sum", "int")), None)
        if operator is None or not later or any(each.parts[0].pieces[0].kind == "dots" for each in later):
            return 0
        if operator.text == "int":
            ends = (k for k, each in enumerate(later, 1) if _differential_in(each.parts[0].pieces[1:]) is not None)
            end = 0 if any(each.core.is_name("d") for each in pieces) else next(ends, 0)
            return 0 if any(piece.text == "int" for each in later[:end] for piece in each.parts[0].pieces) else end
        index = self._limits(operator)[0]
        with_index = [k for k, each in enumerate(later, 1) if index in free_letters(self.term(each))]
        return self.reading.choose(UNBRACKETED, list(dict.fromkeys([max(with_index, default=0), len(later)])))

    def _continued(self, kind: str, before: list[Term], last: Term) -> Term:
        """`x_1 + ... + x_n`."""
        ends = {each.parts[0] for each in walk(last) if each.kind == "letter" and len(each.parts) == 1}
        for end in ends if len(ends) == 1 else ():
            body = rewritten(last, lambda part: part._replace(parts=(INDEX,)) if part.parts == (end,) else None)  # noqa: B023
            for count in (3, 2, 1):
                shown = [rewritten(body, {INDEX: number(k + 1)}.get) for k in range(count)]
                if before[-count:] == shown:
                    whole = Term(kind, "", (body, INDEX, ONE, end))
                    return (add if kind == "sum" else multiply)(*before[:-count], whole)
        raise ReadError("the dots continue no pattern that symlik reads")

    def _product(self, pieces: list[Syntax]) -> Term:
        factors: list[Term] = []
        while pieces:
            piece = pieces[0]
            if piece.kind == "joint":
                del pieces[0]
                if piece.text == "/":
                    below = [self._factor(pieces)]
                    while _is_plain(pieces) and self._choose("a/bc", True, False):
                        below.append(self._factor(pieces))
                    factors.append(reciprocal(multiply(*below)))
            elif piece.kind == "dots":
                pieces[:] = [each for each in pieces[1:] if each.kind != "joint" or each.text == "/"]
                factors = [self._continued("product", factors, self._factor(pieces))]
            elif piece.is_name("at") and factors:
                factors = [self._evaluated(multiply(*factors), pieces.pop(0))]
            else:
                factors.append(self._factor(pieces))
        if not factors:
            raise ReadError("a formula is missing here")
        return multiply(*factors)

    def _factor(self, pieces: list[Syntax]) -> Term:
        """Take one from the front of the pieces."""
        if not pieces:
            raise ReadError("the formula stops short")
        piece = pieces.pop(0)
        if piece.text == "{}" and len(piece.parts) == 1 and len(piece.bare.pieces) == 1:
            inner = piece.bare.core
            if inner.kind in ("name", "accent", "operator") and not ((inner.sub and piece.sub) or inner.sup):
                primes = inner.primes + piece.primes
                piece = replace(inner, sub=inner.sub or piece.sub, sup=piece.sup, primes=primes)
        if piece.kind == "call":
            pieces.insert(0, replace(piece.parts[0], sup=piece.sup))
            piece = replace(piece.bare, kind="operator", parts=())
        if piece.kind == "operator":
            return self._operator(piece, pieces)
        if piece.kind == "frac" and (derivative := self._derivative(piece, pieces)):
            return derivative
        if piece.kind == "name" and (called := self._call(piece, pieces)):
            return called
        if piece.kind in ("name", "accent"):
            if pieces and pieces[0].kind == "number" and pieces[0].start == piece.end and not piece.scripted:
                raise ReadError("a digit straight after a letter is ambiguous", piece.start)
            return self._letter(piece, pieces)
        if piece.sub and piece.text in ("[]", "()"):
            return self._evaluated(self._atom(piece), piece)
        if piece.primes == 1 and piece.kind == "group":
            body = self._atom(piece)
            letters = sorted(free_letters(body), key=lambda each: (not is_parameter(each), each))
            self.reading.guess("the variable of a prime")
            return Term("derivative", "", (body, self.reading.choose(Ambiguity("range", "'"), letters or [INDEX])))
        if piece.sub or piece.primes:
            raise ReadError("symlik does not read this script", piece.start)
        return self._raised(self._atom(piece), piece)

    def _raised(self, base: Term, *nodes: Syntax | None) -> Term:
        for exponent in (node.sup for node in nodes if node and node.sup):
            if exponent.label() == "top" or (exponent.label() == "T" and "T" not in self.notation.counts):
                raise ReadError("this may be a transpose", exponent.start)
            base = function("exp", self.term(exponent)) if base == number("e") else power(base, self.term(exponent))
        return base

    def _atom(self, node: Syntax) -> Term:
        if node.kind == "number":
            return number(node.text)
        if node.kind == "group" and node.parts and node.text == "casescases":
            cells = (self._case(row) for row in node.parts[0].rows)
            return function("cases", *(each for pair in cells for each in pair))
        if node.kind == "group" and node.parts and node.text in (*_BRACKETS, *_OF_BRACKETS):
            inside = self.term(node.parts[0])
            return function(_OF_BRACKETS[node.text], inside) if node.text in _OF_BRACKETS else inside
        if node.kind in ("negated", "factorial") and node.text in ("", "-"):
            inside = self.term(node.parts[0])
            return negative(inside) if node.text else function("factorial", inside)
        if node.kind not in ("frac", "binom", "root"):
            raise ReadError("symlik does not read this", node.start)
        first, second = map(self.term, node.parts)
        if node.kind == "root":
            return function("sqrt", second) if first == TWO else power(second, reciprocal(first))
        return multiply(first, reciprocal(second)) if node.kind == "frac" else function("binomial", first, second)

    def _case(self, row: list[Syntax]) -> tuple[Term, Term]:
        is_last = len(row) == 2 and row[1].core.is_name("otherwise")
        if len(row) < 2:
            raise ReadError("a case needs a condition", row[0].start)
        return self.term(row[0]), ONE if is_last else function("indicator", *map(self._condition, row[1:]))

    def _condition(self, node: Syntax) -> Term:
        node = node.core
        if node.kind == "group" and node.text in _BRACKETS and node.parts:
            return self._condition(node.parts[0])
        if node.kind == "list" and set(node.joints) <= {",", "and"}:
            return function("indicator", *map(self._condition, node.parts))
        if node.kind != "relation":
            raise ReadError("a condition such as x > 0 is needed here", node.start)
        if node.joints == ("in",):
            return self._membership(self.term(node.parts[0]), node.parts[1].core)
        sides = list(map(self.term, node.parts))
        links = [function(sign, a, b) for a, sign, b in zip(sides, node.joints, sides[1:], strict=False)]
        return function("indicator", *links)

    def _membership(self, member: Term, values: Syntax) -> Term:
        ends = values.parts[0].items if values.text in ("()", "(]", "[)", "[]") and values.parts else ()
        if len(ends) != 2:
            return function("indicator", Term("unknown", f"in {values.label()}"))
        return function(
            "indicator", function("<", self.term(ends[0]), member), function("<", member, self.term(ends[1]))
        )

    def _evaluated(self, body: Term, bar: Syntax) -> Term:
        """At `x = a`, or between two ends."""
        ends, variable = [], self.notation.variable
        for end in (each.core for each in (bar.sub, bar.sup) if each):
            if end.joints == ("=",):
                variable, end = self.term(end.parts[0]), end.parts[1]
            ends.append(self.term(end))
        if len(ends) == 1 and bar.sub and not bar.sub.core.joints:
            if not ends[0].name.startswith("hat "):
                raise ReadError("this does not say which letter takes the value", bar.start)
            variable = letter(without_hat(ends[0].name))
        if len(ends) == 1:
            return at(body, variable, ends[0])
        if variable not in free_letters(body):
            raise ReadError("this does not say which letter takes the values", bar.start)
        low, high = (Term("at", "limit", (body, variable, end)) for end in ends)
        return add(high, negative(low))

    def _letter(self, node: Syntax, following: list[Syntax]) -> Term:
        if node.kind == "accent":
            return self._accented(node)
        name, exponent, is_bold = node.text, node.sup, self.is_bold(node)
        mark = exponent.label() if exponent else ""
        is_transposed = mark == "top" or (mark == "T" and (is_bold or "T" not in self.notation.counts))
        if is_transposed and following and following[0].kind == "name" and (is_bold or name in _VECTORS):
            pair = self._plain_letter(replace(node, sup=None)), self._plain_letter(following.pop(0))
            return Term("call", "inner product", tuple(sorted(pair)))
        is_capital = not node.sub and (name in _MATRICES or (name == "Y" and not self._in_a_moment))
        is_beside_one = (
            following and following[0].core.text in _MATRICES and not (following[0].sub or self._in_a_moment)
        )
        is_bold = is_bold or (is_capital and bool(self.notation.has_matrices or is_beside_one))
        if is_bold or name in ("d", "at", "top", "nabla") or name.startswith("bb"):
            raise ReadError("this may be a vector or a differential", node.start)
        is_constant = name in ("e", "oo") or (name == "pi" and not self.notation.has_pi_as_a_letter)
        if is_constant and not (node.sub or node.primes):
            return self._raised(INFINITY if name == "oo" else number(name), node)
        return self._plain_letter(node)

    def _plain_letter(self, node: Syntax, mark: str = "") -> Term:
        name, indices, exponent = node.text + "'" * node.primes, list[Term](), node.sup and node.sup.core
        if exponent and (exponent.text == "*" or exponent.is_name("star", "new", "old", "prime")):
            name, node = f"{name}^{exponent.text}", replace(node, sup=None)
        elif (
            exponent
            and exponent.text == "()"
            and exponent.parts
            and re.fullmatch(r"\(\)\((?:[ijktn]|\d)\)", exponent.label())
        ):
            indices, node = [self.term(exponent)], replace(node, sup=None)
        script = node.sub.label() if node.sub else ""
        if re.fullmatch(r"\(\)\([1nN]\)|max|min", script):
            return self._raised(Term("call", f"extreme {name.lower()}", (number(int(script[-2] in "1i")),)), node)
        if node.sub and _ESTIMATE_LABELS.fullmatch(script) and (mark == "hat" or len(script) > 1):
            mark = "hat"
        elif node.sub and self._are_indices(node.sub):
            is_formula = node.sub.core.kind == "sum"
            indices += [self.term(each) for each in ([node.sub] if is_formula else node.sub.indices)]
            self.notation.counts |= {each.name for index in indices for each in free_letters(index)}
        elif node.sub:
            name = f"{name}_{script or self.source[node.sub.start : node.sub.end]}"
        name = name.lower() if name in ("X", "Y") or (indices and name in ("T", "Z", "W", "K")) else name
        found = CONSTANT if name == "const" else letter(f"{mark} {name}".strip(), *indices)
        return self._raised(found, node)

    @staticmethod
    def _are_indices(script: Syntax) -> bool:
        names = list(script.all_names())
        is_plain = script.core.kind in ("name", "number", "term", "sum") or set(script.core.joints) == {","}
        is_word = len(names) > 2 or (len(names) == 2 and script.core.kind == "term" and not {"i", "j"} & {*names})
        return is_plain and not is_word and set(names) <= _SUBSCRIPT_INDICES and "(" not in script.label()

    def _accented(self, node: Syntax) -> Term:
        under = node.parts[0].core
        if node.text == "bar" and (not node.sub or node.sub.label() in ("n", "N")):
            body = self.term(under)
            columns = {each for each in free_letters(body) if each.name in "xytzwkTZWK" and len(each.parts) < 2}
            if columns and all(each.parts in ((), (INDEX,), (self.notation.size,)) for each in columns):
                body = rewritten(body, {each: letter(each.name.lower(), INDEX) for each in columns}.get)
                total = Term("sum", "", (body, INDEX, ONE, self.notation.size))
                return self._raised(multiply(total, reciprocal(self.notation.size)), node)
        if under.kind != "name" or node.text in ("dot", "ddot") or self.is_bold(under) or (under.sup and node.sup):
            raise ReadError("symlik does not read this accent", node.start)
        whole = replace(under, sub=under.sub or node.sub, sup=under.sup or node.sup)
        if under.sub and node.sub and not _ESTIMATE_LABELS.fullmatch(node.sub.label()):
            whole = replace(whole, text=f"{under.text}_{node.sub.label()}")
        return self._plain_letter(whole, node.text)

    def is_bold(self, node: Syntax) -> bool:
        return _BOLD.search(self.source, max(0, node.start - 16), node.start) is not None

    def _call(self, name: Syntax, pieces: list[Syntax]) -> Term | None:
        """A letter before brackets is a function if the text has defined it, or else by custom."""
        group = pieces[0].core if pieces else None
        if group is None or group.text not in _ARGUMENTS or not group.parts or group.sub:
            if name.text in ("indicator", "bbI") and name.sub:
                return self._condition(name.sub)
            if name.text in ("E", "bbE") and pieces and pieces[0].kind in ("name", "accent"):
                return quantities.moment("E", [self._factor(pieces)])
            return self._primed(quantities.bare_quantity(name), name)
        inside = group.parts[0].core
        if name.text in ("indicator", "bbI", "I", "chi") and (name.sub and name.sub.core.kind == "group"):
            del pieces[0]
            return self._membership(self.term(inside), name.sub.core)
        if name.text in ("indicator", "bbI", "I") and inside.items[0].kind == "relation":
            return self._raised(self._condition(inside), pieces.pop(0))
        if name.text in _MOMENTS:
            return self._moment(name, pieces)
        if name.text in _BY_A_LETTER and len(inside.items) == 1 and not (name.sub or name.primes):
            return self._raised(function(_BY_A_LETTER[name.text], self.term(inside)), name, pieces.pop(0))
        if name.text == "B" and inside.joints == (",",):
            return self._raised(function("beta", *map(self.term, inside.items)), name, pieces.pop(0))
        is_simple = inside.kind in ("name", "accent") and inside.text != name.text
        is_sure = inside.kind in ("list", "relation") or name.text in self.notation.functions or name.primes
        is_sure = is_sure or (len(name.text) > 1 and name.text not in GREEK) or name.text == "ell"
        is_sure = is_sure or name.text in "fgFGL" or (name.text in _CALLED and is_simple)
        if name.text in ("p", "P", "pi") and not is_simple and inside.kind not in ("list", "relation"):
            if inside.kind == "sum" or not self._choose(f"{name.text}(", True, False):
                return None
        elif not is_sure:
            is_usual = name.text in _CALLED or (is_simple and not (inside.sup or name.sup) and name.text not in "nN")
            if not (is_usual or is_simple or name.text in ("sigma", "phi", "psi")):
                return None
            if not self._choose(f"{name.text}(", *((True, False) if is_usual else (False, True))):
                return None
        del pieces[0]
        is_inverse = name.sup and name.sup.core.kind == "signed"
        called = quantities.call(self, replace(name, text=f"{name.text}^-1") if is_inverse else name, inside)
        return self._raised(self._primed(called, name) or called, None if is_inverse else name, group)

    def _primed(self, called: Term | None, name: Syntax) -> Term | None:
        if called is None or not name.primes:
            return called
        if len(called.parts) != 1 and called.name in ("L", "ell"):
            called = called._replace(parts=tuple(filter(is_parameter, called.parts)))
        if not called.parts or (len(called.parts) > 1 and called.name in ("L", "ell")):
            raise ReadError("this does not say by which letter it differentiates", name.start)
        place, *others = called.parts
        is_own = place.kind == "letter" and not place.parts and " " not in place.name
        variable = place if is_own else letter("argument")
        body = called._replace(parts=(variable, *others))
        for _ in range(name.primes):
            body = Term("derivative", "", (body, variable))
        return at(body, variable, place)

    def _moment(self, name: Syntax, pieces: list[Syntax]) -> Term:
        group = pieces.pop(0).core
        inside = group.parts[0].core
        kind = _MOMENTS[name.text] + "".join(inside.joints if inside.kind == "list" else ()).replace(",", "")
        if name.sub and not is_parameter(letter(name.sub.label())):
            kind += f" {name.sub.label()}"
        given = len(inside.items) if "|" not in inside.joints else inside.joints.index("|") + 1
        outer, self._in_a_moment = self._in_a_moment, True
        of = [self.term(item) for item in inside.items[:given]]
        self._in_a_moment = outer
        of += [letter("".join(item.label() for item in inside.items[given:]))] * (given < len(inside.items))
        if group.sup and kind == "E" and self._choose("E(X)^2", inside.kind == "sum", inside.kind != "sum"):
            return quantities.moment(kind, [self._raised(of[0], group)])
        return self._raised(quantities.moment(kind, of), name, group)

    def _operator(self, node: Syntax, pieces: list[Syntax]) -> Term:
        name, has_brackets = node.text, bool(pieces) and pieces[0].core.text in _ARGUMENTS and pieces[0].core.parts
        if name in ("sum", "prod"):
            return self._repeated(node, pieces)
        if name == "int":
            return self._integral(node, pieces)
        if name in ("nabla", "partial") and node.sub and not node.sup:
            return Term("derivative", "", (self._product(_taken(pieces)), self.term(node.sub)))
        if name.startswith("arg") and pieces:
            return self._maximiser(node, pieces)
        if name == "lim" and node.sub and node.sub.core.joints == ("→",):
            self.reading.guess("a limit by a large value")
            return Term("at", "limit", (self._product(_taken(pieces)), *map(self.term, node.sub.core.parts)))
        if name in _MOMENTS and has_brackets:
            return self._moment(node, pieces)
        if name in ("Prob", "Beta") and has_brackets:
            inside = pieces.pop(0).core
            if name == "Beta" and inside.parts[0].core.joints == (",",):
                self.reading.guess("Beta is the function")
                return self._raised(function("beta", *map(self.term, inside.parts[0].items)), inside)
            return self._raised(quantities.call(self, node, inside.parts[0].core), inside)
        if name in ("max", "min") and pieces and (node.sub or not has_brackets):
            body = self._atom(pieces.pop(0).core) if has_brackets else self._factor(pieces)
            if body.kind == "letter" and body.parts == (INDEX,):
                return Term("call", f"extreme {body.name}", (number(int(name == "min")),))
        elif name in ("max", "min") and has_brackets:
            items = pieces.pop(0).core.parts[0].items
            if len(items) > 1 and all(each.kind != "dots" for each in items):
                return function(name, *map(self.term, items))
            return Term("call", f"extreme {items[0].text.lower()}", (number(int(name == "min")),))
        if not _FUNCTIONS.fullmatch(name) or (node.sub and name != "log") or node.primes:
            raise ReadError(f"symlik does not read this use of {name}", node.start)
        group = pieces[0].core if has_brackets else None
        if group and not (group.sup and name == "log" and self._choose("log(x)^2", True, False)):
            del pieces[0]
            argument = self._atom(group)
        else:
            factors, group = [self._factor(pieces)], None
            while _is_plain(pieces) and not has_brackets and self._choose("log xy", True, False):
                factors.append(self._factor(pieces))
            argument = multiply(*factors)
        value = function(name, argument)
        value = multiply(value, reciprocal(function("log", self.term(node.sub)))) if node.sub else value
        return self._raised(value, node, group)

    def _maximiser(self, node: Syntax, pieces: list[Syntax]) -> Term:
        last = pieces.pop(0) if node.text == "arg" else node
        script, direction = last.sub or node.sub, last.bare.core.text[-3:]
        variable = script and (script.core.parts[0] if script.core.kind == "relation" else script).core
        if direction not in ("max", "min") or variable is None or variable.kind != "name" or self.is_bold(variable):
            raise ReadError("this does not name the one letter that it varies", node.start)
        self.reading.guess("the range of a maximiser")
        body = self._product(_taken(pieces))
        return Term("maximiser", "", (body if direction == "max" else negative(body), self.term(variable)))

    def _limits(self, node: Syntax) -> tuple[Term, Term, Term]:
        script, size = node.sub and node.sub.core, self.notation.size
        high = self.term(node.sup) if node.sup else None
        if script is None or script.kind == "name":
            return letter(script.text) if script else INDEX, ONE, high or size
        if script.kind == "number" and high:
            return INDEX, self.term(script), high
        if script.joints in (("=",), (">=",)) and script.parts[0].core.kind == "name":
            top = high or (size if script.joints == ("=",) else INFINITY)
            return self.term(script.parts[0]), self.term(script.parts[1]), top
        raise ReadError("symlik does not read this range", node.start)

    def _repeated(self, node: Syntax, pieces: list[Syntax]) -> Term:
        index, low, high = self._limits(node)
        self.notation.counts |= {each.name for end in (low, high) for each in free_letters(end)}
        if node.sup and low == ONE and high.kind == "letter" and index.name in "itn":
            self.notation.size = high
        body = self._product(_taken(pieces))
        kind = "sum" if node.text == "sum" else "product"
        if index not in free_letters(body) and index == INDEX:
            # The observations may have lost their index, or have another.
            others = sorted({k for each in free_letters(body) for k in each.parts if k.kind == "letter"})
            columns = {each: letter(each.name, INDEX) for each in free_letters(body) if each in map(letter, "xy")}
            index, body = (others[0], body) if others and not node.sub else (index, rewritten(body, columns.get))
        factors = body.parts if body.kind == "multiply" else (body,)
        ends = [k for k, each in enumerate(factors, 1) if index in free_letters(each)]
        is_cut = kind == "product" and ends and ends[-1] < len(factors)
        if is_cut and self._choose("prod", *((True, False) if has(factors[-1], "sum", "product") else (False, True))):
            return multiply(Term(kind, "", (multiply(*factors[: ends[-1]]), index, low, high)), *factors[ends[-1] :])
        return Term(kind, "", (body, index, low, high))

    def _integral(self, node: Syntax, pieces: list[Syntax]) -> Term:
        place = _differential_in(pieces)
        if place is None:
            self.reading.guess("the variable of an integral")
            inside, variable = _taken(pieces), self.notation.variable
        else:
            variable = self.notation.variable = self.term(pieces[place + 1])
            inside = _taken(pieces)
            inside, pieces[:] = (inside[:place], inside[place + 2 :]) if place else (inside[2:], [])
        body = self._product(inside) if inside else ONE
        if node.sub and node.sup:
            low = node.sub.core.parts[1] if node.sub.core.joints == ("=",) else node.sub
            return Term("integral", "", (body, variable, self.term(low), self.term(node.sup)))
        return Term("integral", "", (body, variable, *self.reading.choose(GUESSED_RANGE, list(_RANGES))))

    def _derivative(self, fraction: Syntax, pieces: list[Syntax]) -> Term | None:
        above, below = (list(part.pieces) for part in fraction.parts)
        if not (_is_a_d(above[0]) and _is_a_d(below[0]) and len(below) > 1):
            return None
        order, variables = int(above[0].sup.label()) if above[0].sup and above[0].sup.label() in "234" else 1, []
        while below and _is_a_d(below[0]):
            mark = below.pop(0)
            variables += [self._factor(below)] * (order if mark.sup else 1)
        if len(variables) == 1 < order and variables[0].kind == "power":
            variables = [variables[0].parts[0]] * order
        bases = (each.parts[0] if each.kind == "power" else each for each in variables)
        if below or len(variables) != order or any(each.kind != "letter" for each in bases):
            raise ReadError("symlik does not read this derivative", fraction.start)
        is_bracketed = len(pieces) > 1 and pieces[0].text in _ARGUMENTS and not above[1:]
        if is_bracketed and self._choose("d/dx (f) g", False, True):
            body = self._factor(pieces)
        elif above[1:]:
            body = self._product(above[1:])
            arguments = pieces[0].parts[0].items if pieces and pieces[0].text == "()" and pieces[0].parts else ()
            if any(each.core.text == variables[0].name for each in arguments) and len(pieces) == 1:
                del pieces[0]
        else:
            end = next((k for k, each in enumerate(pieces) if each.is_name("at")), len(pieces))
            body, pieces[:] = self._product(pieces[:end]), pieces[end:]
        for variable in variables:
            body = Term("derivative", "", (body, variable))
        return self._raised(body, fraction)


def _taken(pieces: list[Syntax]) -> list[Syntax]:
    taken, pieces[:] = list(pieces), []
    return taken


def _run(pieces: Sequence[Syntax]) -> Syntax:
    if not pieces:
        raise ReadError("a formula is missing here")
    return Syntax("term", "", pieces[0].start, pieces[-1].end, tuple(pieces))


def _bracketed(terms: Sequence[Syntax]) -> Syntax:
    start, end = terms[0].start, terms[-1].end
    return Syntax("group", "{}", start, end, (Syntax("sum", "", start, end, tuple(terms)),))


def _is_a_d(piece: Syntax) -> bool:
    return piece.core.text in ("d", "partial") and not piece.sub


def _differential_in(pieces: Sequence[Syntax]) -> int | None:
    """The place of the first that no inner integral takes."""
    depth = 0
    for place, piece in enumerate(pieces[:-1]):
        depth += piece.text == "int"
        if piece.core.is_name("d") and not piece.scripted:
            if not depth:
                return place
            depth -= 1
    return None


def _is_plain(pieces: Sequence[Syntax]) -> bool:
    """Whether a letter or a number comes next, which a slash or a logarithm may reach."""
    return bool(pieces) and pieces[0].kind in ("name", "number", "accent", "root") and not pieces[0].is_name("at", "d")
