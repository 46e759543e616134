"""Find the letters of a text that the model lacks, and add them to it as constants, so that algebra can be checked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from unicodedata import lookup

from sympy import Basic, Product, S, Sum, Symbol, Tuple, binomial, factorial

from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import COUNTING, POSITIVE, REALS, Domain
from symlik.proof.nodes import Estimate, Named, is_one_formula, symbols_in
from symlik.reader.commands import GREEK, VECTOR_NOTATION
from symlik.reader.defined_functions import function_key
from symlik.reader.errors import ReadError, UnknownSymbolError
from symlik.reader.parsed_text import ParsedText
from symlik.reader.tokens import Token, spaced
from symlik.reader.vocabulary import FreeColumn, FreeLetter, Vocabulary, name_key

_NO_VARIABLE = Symbol("no variable")
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
_MOST_LETTERS = 14
_NEVER_FREE = frozenset(["i", "Delta", "ell", "O", "Phi", "Gamma", "Theta", "Omega", "E", "L", "I", "P", "F"])
_CONSTANT_NAMES = re.compile(r"[abcdhjkmnqrst](_.*)?|[a-z]{2,}(_.*)?")

Letters = dict[FreeLetter, Domain]


def parse_with_free_letters(vocabulary: Vocabulary, text: str, defines_letters: bool = True) -> ParsedText:
    """With `defines_letters`, a letter that stands alone before an equals sign is left to be defined."""
    plain = ParsedText(vocabulary, text)
    # A statistic that the text calls T is an exponent, and no transpose.
    if VECTOR_NOTATION.search(text.replace("^T", "") if ("T", "") in vocabulary.defined else text):
        return _parse(plain, {})
    letters: Letters = dict.fromkeys(_values_of_statistics(plain), REALS) | (levels := _levels(plain))
    is_algebra = "algebra" in vocabulary.conventions
    if is_algebra and vocabulary.find("C") is None and {"B", "C"} <= {token.text for token in plain.terminals}:
        letters[FreeLetter("C")] = REALS
    sides = [side for statement in plain.statements for side in statement.sides if side]
    formulas: list[Basic] = []
    parsed = _parse(plain, letters)
    for side in sides:
        while len(letters) < _MOST_LETTERS:
            try:
                parsed.formula(side)
                break
            except UnknownSymbolError as error:
                letter = _letter_at(plain, error.position)
            except ReadError:
                break
            if letter is None or letter in letters:
                break
            letters[letter] = REALS
            parsed = _parse(plain, letters)
    for side in sides:
        with suppress(ReadError):
            formulas.append(parsed.formula(side))
    # A definition may bring letters that this text does not show.
    letters |= dict.fromkeys(sorted(Tuple(*formulas).atoms(FreeLetter), key=str), REALS)
    for statement in plain.statements:
        if statement.signs and statement.signs[0].text in ("=", ":=") and len(statement.sides) > 1:
            letter = _letter_at(plain, statement.start) if _is_one_name(statement.sides[0]) else None
            recurs = letter is not None and _recurs(statement.sides[0], statement.sides[1])
            # A letter that the rows before have been solving for is not defined by the last of them.
            before = [token for token in plain.terminals if token.start < statement.start]
            is_solved = letter is not None and not statement.is_side_remark and _recurs(statement.sides[0], before)
            if (
                letter
                and not (recurs or (is_solved and (statement.arrow or len(letter.name.partition("_")[2]) > 1)))
                and (defines_letters or statement.is_side_remark)
            ):
                letters.pop(letter, None)
    sets = dict(_named_sets(plain))
    capitals = [letter for letter in letters if letter.name[0].isupper()]
    if (len(capitals) > 1 and not (is_algebra or "E" in vocabulary.conventions)) or any(
        sets.get(name_key(letter.name)[0], REALS) is None for letter in letters
    ):
        return _parse(plain, {})  # They may be matrices or vectors.
    counts, spelled = _counting_symbols(Tuple(*formulas)), spaced(plain.terminals)
    for letter in letters:
        like = (values for p, values in vocabulary.model.params.items() if _has_the_letter_of(letter, p))
        if isinstance(letter, FreeColumn) and re.search(rf"[fp] (_ \{{ \w+ \}} )?\( {letter} [;|)]", spelled):
            like = (values for values in vocabulary.model.support.values())
        own = next(like, POSITIVE if name_key(letter.name)[0] == "sigma" else REALS).without(vocabulary.model.domains)
        letters[letter] = levels.get(letter) or sets.get(letter.name) or (COUNTING if letter in counts else own)
    return _parse(plain, letters)


def learn_definitions(vocabulary: Vocabulary, text: str) -> None:
    """Take each equation of a formula in the running text as a definition, where it can be one."""
    plain = ParsedText(vocabulary, text)
    for place, statement in enumerate(plain.statements):
        if statement.sides[0] and statement.signs and statement.signs[0].text in ("=", ":="):
            is_function = statement.sides[0][-1].text == ")"
            parsed = parse_with_free_letters(vocabulary, text) if is_function or vocabulary.has_model else plain
            name, formula, *_ = parsed.statements[place].sides
            value = parsed.formula(formula)
            if is_function:
                parsed.define(name, value, redefine=True)
            elif (
                not value.has(FreeLetter)
                or (name[0].text == "hat" and _is_a_value(parsed.vocabulary.model, value))
                or is_formula_with_constants(parsed.vocabulary.model, value)
            ):
                plain.define(statement.sides[0], value, redefine=True)


def impose_definition(vocabulary: Vocabulary, name: str, formula: str, redefine: bool = False) -> None:
    """Give a letter or a function this formula. With `redefine`, a function loses whatever its name would mean."""
    subject = ParsedText(vocabulary, name)
    own, *call = subject.tree(side := subject.only_side()).pieces
    items = call[0].parts[0].items if call and call[0].parts else ()
    letters = [name[item.start : item.end] for item in items]
    parsed = parse_with_free_letters(vocabulary, " = ".join([formula, *letters]), defines_letters=False)
    value, *arguments = map(parsed.formula, parsed.statements[0].sides if parsed.statements else [[]])
    if not is_one_formula(value) or len(arguments) != len(letters):
        return
    if not call:
        subject.define(side, value)
    elif redefine or function_key(own) not in vocabulary.defined:
        # The Z of g(Z) may be a statistic by now.
        spare = {each: FreeLetter(each.label) for each in arguments if type(each) is Named}
        found = Tuple(value, *arguments).xreplace(spare)
        if all(each.is_Symbol for each in found[1:]):
            vocabulary.defined[function_key(own)] = found


def is_constant_letter(model: Declaration, letter: Symbol) -> bool:
    """Whether custom makes it a number, as it does c and a parameter's value p_0, and not a random variable."""
    if isinstance(letter, FreeColumn) or letter.name.startswith(("epsilon", "xi", "eta")):
        return False
    return _is_a_value(model, letter) or bool(_CONSTANT_NAMES.fullmatch(letter.name))


def _is_a_value(model: Declaration, letter: Basic) -> bool:
    return letter.is_Symbol and any(_has_the_letter_of(letter, p) for p in model.params)


def _has_the_letter_of(letter: Symbol, parameter: Symbol) -> bool:
    return name_key(letter.name)[0] == name_key(parameter.name.removesuffix("^2"))[0]


def is_formula_with_constants(model: Declaration, value: Basic) -> bool:
    """Whether it is about the model's sample or parameters, and its other letters are constants."""
    letters = value.atoms(FreeLetter)
    own = (symbols_in(value) - letters) & {*model.params, *model.random}
    return bool(own or value.has(Estimate)) and all(is_constant_letter(model, letter) for letter in letters)


def _parse(plain: ParsedText, letters: Letters) -> ParsedText:
    if not letters and plain.vocabulary.has_model:
        return plain
    model = plain.vocabulary.model
    size = model.n
    if not model.support and all(token.text != "n" for token in plain.terminals):
        # With no model, the length of a column is whatever its sums run to.
        tops = [
            c.text
            for a, b, c in zip(*(plain.terminals[k:] for k in (0, 1, 3)), strict=False)
            if (a.text, b.text) == ("}", "^")
        ]
        has_columns = any(isinstance(letter, FreeColumn) for letter in letters)
        size = next((Symbol(top) for top in tops if has_columns and top in ("m", "N", "T", "K")), size)
    pairs = tuple((letter, domain) for letter, domain in letters.items() if letter.name != str(size))
    return ParsedText(plain.vocabulary.with_letters(_widened(model, pairs, size)), plain.text)


@once
def _widened(model: Declaration, letters: tuple[tuple[FreeLetter, Domain], ...], size: Symbol) -> Declaration:
    columns = {letter: domain for letter, domain in letters if isinstance(letter, FreeColumn)}
    constants = {letter: domain for letter, domain in letters if letter not in columns}
    originals = model.originals | {letter: letter for letter, _ in letters}
    # The evaluator and the printer need an observed variable, so one that nobody can type stands in.
    support = model.support or {_NO_VARIABLE: Domain.listed([S.Zero])}
    return replace(
        model,
        support=support,
        known=model.known | constants,
        covariates=model.covariates | columns,
        originals=originals,
        n=size,
    )


def _letter_at(parsed: ParsedText, position: int) -> FreeLetter | None:
    """The letter that starts here, unless it may be a function, an operator or a differential."""
    tokens = parsed.terminals
    place = next((k for k, token in enumerate(tokens) if token.start >= position and token.kind != "OPEN"), None)
    if place is not None and (accented := _accented_letter(parsed, place)) is not None:
        return accented
    if place is not None and tokens[place].text == "bar":
        place += 2 if tokens[place + 1].kind == "OPEN" else 1
    if place is None or tokens[place].kind != "NAME":
        return None
    name = tokens[place].text
    if not (len(name) == 1 or name in GREEK) or not name.isalpha():
        return None
    if name in _NEVER_FREE and not ("algebra" in parsed.vocabulary.conventions and name in ("L", "P", "F", "Delta")):
        return None
    if name == "D" and parsed.vocabulary.has_model and any(token.text == "|" for token in tokens):
        return None  # It is the data.
    uses = [k for k, token in enumerate(tokens) if (token.kind, token.text) == ("NAME", name)]
    scripts = {k: subscript_at(tokens, k) for k in uses}
    following = [tokens[end] for k in uses if (end := k + 1 + len(scripts[k]) + 3 * bool(scripts[k])) < len(tokens)]
    is_a_number = any(side.has(FreeLetter(name)) for each in parsed.vocabulary.equations for side in each[:2])
    is_called = sum(token.text in ("(", "[") for token in following) == len(uses) and not is_a_number
    is_called |= f"{name} ^ {{ - 1 }} (" in spaced(tokens) and name in "fgh"
    if is_called or any(token.kind == "PRIME" for token in following):
        return None
    if name in ("d", "delta") and any(token.kind == "NAME" for token in following):
        return None
    indexed = any(script and script[0] in "ijktln" and script[0].isalpha() for script in scripts.values())
    # Beside a prior's a_0, a_n is its update and no column.
    indexed &= not (scripts[place] == ["n"] and parsed.vocabulary.find(name, "0") is not None)
    barred = any(token.text == "bar" for k in uses for token in tokens[max(0, k - 2) : k])
    if "E" in parsed.vocabulary.conventions and not (indexed or barred) and name in "STUWXYZxyz":
        return FreeColumn("_".join(filter(None, [name, "".join(scripts[place])])))
    if "E" in parsed.vocabulary.conventions and (indexed or barred):
        return None
    if indexed or barred:
        return FreeColumn(name) if parsed.vocabulary.model.n != 1 and parsed.vocabulary.find(name) is None else None
    script = "".join(scripts[place])
    return FreeLetter(f"{name}_{script}" if script else name) if not script or script.isalnum() else None


def _accented_letter(parsed: ParsedText, place: int) -> FreeLetter | None:
    """An estimate that nothing defines, or a bar with a label, is a letter of its own."""
    tokens = parsed.terminals
    rest = spaced(tokens[place + 1 : place + 14])
    found = re.match(r"\{ ([A-Za-z]+)(?: _ \{ ([\w ]+?) \})? \}(?: \^ \{ 2 \})?(?: _ \{ ([\w ]+?) \})?(?! [_(])", rest)
    if tokens[place].kind != "ACCENT" or tokens[place].text not in _ACCENTS or found is None:
        return None
    name, script = found[1], (found[2] or found[3] or "").replace(" ", "")
    is_mean = tokens[place].text == "bar" and script in ("", "n")
    if is_mean or script in ("i", "j", "t") or name in _NEVER_FREE or not (len(name) == 1 or name in GREEK):
        return None
    if name in GREEK:
        name = lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}")
    kind = FreeColumn if "E" in parsed.vocabulary.conventions else FreeLetter
    return kind(name + _ACCENTS[tokens[place].text] + (f"_{script}" if script else ""))


def with_domains(model: Declaration, letters: tuple[tuple[FreeLetter, Domain], ...]) -> Declaration:
    return _widened(model, letters, model.n)


def with_free_letters_of(model: Declaration, formulas: Basic) -> Declaration:
    new = sorted(formulas.atoms(FreeLetter) - model.domains.keys(), key=str)
    return _widened(model, tuple((letter, REALS) for letter in new), model.n) if new else model


def subscript_at(tokens: Sequence[Token], place: int) -> list[str]:
    if place + 3 >= len(tokens) or tokens[place + 1].kind != "SUB":
        return []
    end = next((k for k in range(place + 3, len(tokens)) if tokens[k].text == "}"), place + 3)
    return [token.text for token in tokens[place + 3 : end]]


def _recurs(name: Sequence[Token], formula: Sequence[Token]) -> bool:
    """Whether a letter stands in its own formula. Under a hat or a tilde, or with a label, it is another letter."""
    own = [token.text for token in name[: 3 if name[0].text in ("hat", "tilde") else 1]]
    own = [name[2].text] if name[0].text == "bar" and len(name) == 4 else own
    label = subscript_at(name, 0)
    own = [name[0].text, "_", "{", *label] if label and label[0] not in ("i", "j", "k", "t") else own
    is_labelled = name[0].text == "bar" and len(name) > 4
    return not is_labelled and any([t.text for t in formula[k : k + len(own)]] == own for k in range(len(formula)))


def _is_one_name(side: Sequence[Token]) -> bool:
    if len(side) > 3 and side[0].kind == "ACCENT":
        return _is_one_name([token for token in side[1:] if token.text not in "{}"])
    return (
        bool(side)
        and side[0].kind == "NAME"
        and (len(side) == 1 or side[1].kind in ("SUB", "SUP"))
        and side[-1].text != ")"
        and all(token.kind != "SIGN" for token in side)
    )


def _values_of_statistics(parsed: ParsedText) -> Iterator[FreeLetter]:
    """Beside a statistic Y, the y of f_Y(y) and P(Y <= y) is any value of it."""
    vocabulary, text = parsed.vocabulary, spaced(parsed.terminals)
    for found in re.finditer(r"[fFp] _ \{ ([A-Z]) \} \( ([a-z]) |(?:P|Prob) [(\[] ([A-Z]) [<>=]+ ([a-z]) [)\]]", text):
        capital, small = filter(None, found.groups())
        is_statistic = isinstance(vocabulary.defined.get((capital, "")), Named)
        if is_statistic and small == capital.lower() and (small, "") not in vocabulary.defined | vocabulary.declared:
            yield FreeLetter(small)


def _levels(parsed: ParsedText) -> Letters:
    """The alpha of a table's point is a probability."""
    is_level = "quantiles" in parsed.vocabulary.conventions and parsed.vocabulary.find("alpha") is None
    is_level &= any(token.text == "alpha" for token in parsed.terminals)
    return {FreeLetter("alpha"): Domain(S.Zero, S.One)} if is_level else {}


def _named_sets(parsed: ParsedText) -> Iterator[tuple[str, Domain | None]]:
    r"""What `n \in \mathbb{N}` says of a letter. None marks a vector."""
    texts = [parsed.terminals]
    for premise in parsed.vocabulary.premises:
        with suppress(ReadError):
            texts.append(parsed.vocabulary.terminals(premise))
    for tokens in texts:
        for place, (sign, name) in enumerate(pairwise(tokens)):
            if sign.text != "in" or name.text not in ("bbN", "bbZ", "bbR"):
                continue
            script = [token.text for token in tokens[place + 2 : place + 5]]
            is_vector = script[:1] == ["^"] and script[-1] != "+"
            whole = Domain(integer=True) if name.text == "bbZ" and script[:1] not in (["^"], ["_"]) else COUNTING
            start = next(
                (k + 1 for k in range(place - 1, -1, -1) if tokens[k].kind in ("BREAK", "REMARK", "RELATION")), 0
            )
            if is_vector or name.text != "bbR":
                yield from ((t.text, None if is_vector else whole) for t in tokens[start:place] if t.kind == "NAME")


def _counting_symbols(formulas: Basic) -> frozenset[Symbol]:
    ends = [end for node in formulas.atoms(Sum, Product) for limit in node.limits for end in limit[1:]]
    return symbols_in(Tuple(*ends, *formulas.atoms(factorial, binomial)))
