"""Convert Markdown to TeX, line for line: markdown-it-py finds the blocks, and code is blanked."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from symlik.checking.sources.displays import DISPLAY_ENVIRONMENTS
from symlik.checking.sources.rst import as_tex as rst_as_tex
from symlik.checking.sources.tex import DIRECTIVE, NOTICE, embed_marker
from symlik.errors import DataError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

_CODE_OR_COMMENT = re.compile(
    r"<!--(?P<comment>(?:(?!<!--).)*?)-->|<(?P<tag>pre|code|script|style)\b(?:(?!<(?P=tag)\b).)*?</(?P=tag)>|\\."
    r"|(?<!`)(?P<ticks>`+)(?!`).{0,2000}?(?<!`)(?P=ticks)(?!`)",
    re.DOTALL,
)
_DELIMITER = re.compile(rf"\$\$|\\[\[\]]|\\(?:begin|end)\{{{DISPLAY_ENVIRONMENTS}\}}|\\.")
_TICKED_MATH = re.compile(r"(?<!`)`(\$[^`]{1,2000}\$)`(?!`)")
_IN_RUNNING_TEXT = re.compile(r"^[^$]*[^\W\d][^$]*\$\$|\$\$[^$]*[^\W\d][^$]*$")
_DOUBLED = re.compile(r"\A\s*\\(\\\[.*)\\(\\\]\s*)\Z", re.DOTALL)
_ESCAPED_SCRIPT = re.compile(r"(?<!\\)\\(_(?=\{|\w(?!\w)))")
"""Authors escape a subscript's mark so that Markdown takes it for no emphasis."""
_FORMULA_LINE = re.compile(r"\s*\$[^$]+\$[.,]?\s*")
_OPENS_A_FORMULA = re.compile(r"(?:[:：][*_ ]*|[:：]\W*\$[^$]+\$|[.)])\s*$")
_BOOKDOWN_LABEL = re.compile(r"\(\\#eq:[\w/:.-]{1,100}\)")
_MYST_OPTIONS = re.compile(r"\A(?:\s*---\n.*?\n---[ \t]*$|(?:\s*:[\w-]+:[^\n]*$)+)", re.DOTALL | re.MULTILINE)
# MyST directives whose bodies are Markdown, and Quarto's raw LaTeX. Any other fence holds code.
_PROSE_FENCE = re.compile(
    r"\{(=(la)?tex|prf:\w+|admonition|attention|caution|danger|dropdown|error|exercise|hint|important|margin|note"
    r"|seealso|sidebar|solution|tip|topic|warning|tab-item|tab-set|card|toggle"
    r"|(theorem|lemma|corollary|proposition|definition|example|proof|remark)\b[^}]*)\}"
)
_EXAMPLE_FENCE = re.compile(r"(?:\{[.#]?(?:prf:)?)?(?:example|exercise|exm|exr)\b")
_HEADINGS = (r"\chapter ", r"\section ", r"\subsection ", r"\subsubsection ", r"\paragraph ")
_MOST_DISPLAY_LINES = 200
_MOST_NESTING = 100
_INDENTED = "this is indented as code, so Markdown does not set it as a display"


def as_tex(source: str) -> str:
    source = source.replace("\0", "\ufffd")
    source = _with_single_dollars(_without_protecting_ticks(source))
    lines = [""] * (source.count("\n") + 2)
    for token in _parser().parse(source):
        if token.level >= _MOST_NESTING - 1:
            raise DataError(f"the document's lists and quotations nest more than {_MOST_NESTING - 1} deep")
        if token.map and (text := _block(token)):
            for number, line in enumerate(text.removesuffix("\n").split("\n"), token.map[0]):
                lines[number] += line
        elif token.type == "heading_open" and token.map:
            lines[token.map[0]] += _HEADINGS[min(int(token.tag[1]), len(_HEADINGS)) - 1]
    return "\n".join(lines)


def _without_protecting_ticks(source: str) -> str:
    """Hugo and blogdown pages wrap every formula in backticks. Where only some are wrapped, those are code."""
    rest, count = _TICKED_MATH.subn("", source)
    return _TICKED_MATH.sub(r"\1", source) if count > 3 + rest.replace("$$", "").count("$") else source


def _with_single_dollars(source: str) -> str:
    """Kramdown and GitBook double the dollars of inline mathematics too. A lone letter between them shows that."""
    if re.search(r"(?<![$\\])\$(?!\$)", source) or not re.search(r"\w \$\$\\?\w{1,10}\$\$", source):
        return source
    lines = source.split("\n")
    return "\n".join(
        line.replace("$$", "$") if line.count("$$") % 2 == 0 and _IN_RUNNING_TEXT.search(line) else line
        for line in lines
    )


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.colon_fence import colon_fence_plugin
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_NESTING}).disable(["inline", "reference"])
    parser.use(admon_plugin).use(colon_fence_plugin).use(footnote_plugin, inline=False).disable("footnote_tail")
    parser.block.ruler.before("lheading", "display", _display_rule, {"alt": ["paragraph", "blockquote"]})
    return parser


def _display_rule(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """Keep the lines of a display together, so that one that starts with `-`, `>` or `=` is not taken for markup."""
    closer = ""
    for number in range(first, min(limit, first + _MOST_DISPLAY_LINES)):
        line = state.src[state.bMarks[number] : state.eMarks[number]]
        if line.lstrip().startswith(("```", "~~~")):
            return False
        for delimiter in _DELIMITER.findall(_without_code(line)):
            if closer:
                closer = "" if delimiter == closer else closer
            elif delimiter in ("$$", r"\[") or delimiter.startswith(r"\begin"):
                closer = delimiter.replace("[", "]").replace("begin", "end")
        if not closer:
            break
    if closer or number == first:
        return False
    if not silent:
        token = state.push("display", "", 0)
        token.map, token.content = [first, number + 1], state.getLines(first, number + 1, state.blkIndent, False)
        state.line = number + 1
    return True


def _block(token: Token) -> str:
    if token.type in ("inline", "display", "html_block"):
        text = _BOOKDOWN_LABEL.sub("", _DOUBLED.sub(r"\1\2", _without_code(token.content)))
        return _ESCAPED_SCRIPT.sub(r"\1", _with_formula_lines(text) if token.type == "inline" else text)
    if token.type == "code_block":
        return embed_marker(NOTICE, _INDENTED) if token.content.lstrip().startswith(("$$", r"\[")) else ""
    if token.type not in ("fence", "colon_fence"):
        return ""
    name, _, argument = token.info.strip().partition(" ")
    body = _MYST_OPTIONS.sub(lambda options: "\n" * options[0].count("\n"), token.content)
    if name in ("math", "{math}"):
        return f"$${argument}\n{body.rstrip()}$$"
    if name == "{eval-rst}":
        return "\n" + rst_as_tex(token.content).rstrip("\n")
    if _PROSE_FENCE.match(token.info.strip()) or (token.type == "colon_fence" and not name.startswith("{code")):
        text = "\n" + as_tex(body).rstrip("\n")
        return rf"\begin{{example}}{text} \end{{example}}" if _EXAMPLE_FENCE.match(token.info.strip()) else text
    return ""


def _with_formula_lines(text: str) -> str:
    """Many viewers keep a paragraph's line breaks, so authors set a formula on a line of its own after a colon."""
    lines, is_open = text.split("\n"), False
    for place, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        is_alone = _FORMULA_LINE.fullmatch(line) and (is_open or not place) and not following.lstrip()[:1].islower()
        lines[place] = rf"\\ {line} \\" if is_alone and len(lines) > 1 else line
        is_open = bool(is_alone or _OPENS_A_FORMULA.search(line))
    return "\n".join(lines)


def _without_code(text: str) -> str:
    """Code leaves a backtick, so that a display that holds some is refused."""

    def blanked(found: re.Match[str]) -> str:
        if found.lastgroup is None:
            return found[0]
        comment = (found["comment"] or "").strip()
        kept = "" if found.lastgroup == "comment" else "`"
        if comment.startswith("symlik:"):
            kept = embed_marker(DIRECTIVE, " ".join(comment.removeprefix("symlik:").split()))
        return kept + " \n" * found[0].count("\n")

    return _CODE_OR_COMMENT.sub(blanked, text)
