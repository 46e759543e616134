"""Tables of the LaTeX commands and words that the reader knows, by the terminal that each becomes."""

from __future__ import annotations

import re


def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


def _spellings(**meanings: str) -> dict[str, str]:
    return {spelling: meaning for meaning, spellings in meanings.items() for spelling in spellings.split()}


GREEK = _words(
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Upsilon Phi Psi Omega ell"
)
SAME_LETTER = _spellings(
    epsilon="varepsilon eps", theta="vartheta", phi="varphi", rho="varrho", kappa="varkappa", Gamma="varGamma"
) | {"lam": "lambda", "lamda": "lambda", "lambda_": "lambda", "lmbda": "lambda"}

OPERATORS = _spellings(
    sum="sum Sum Sigma", prod="prod Product product Pi", max="max Max maximum sup", min="min Min minimum",
    arg="arg", argmax="argmax", argmin="argmin",mean="mean",
    median="median med Median Med", int="int", lim="lim", partial="partial", nabla="nabla",
    log="log ln Log", exp="exp", sqrt="sqrt surd", abs="abs Abs", sign="sign sgn", floor="floor",
    ceiling="ceil ceiling", sin="sin", cos="cos", tan="tan", sinh="sinh", cosh="cosh", tanh="tanh", sech="sech",
    atan2="atan2 arctan2",
    asin="arcsin asin", acos="arccos acos", atan="arctan atan", atanh="artanh arctanh atanh", asinh="arsinh asinh",
    logit="logit", expit="expit sigmoid",
    erf="erf", erfc="erfc", factorial="factorial", binomial="binomial binom choose",
    loggamma="loggamma gammaln lgamma", digamma="digamma", trigamma="trigamma", polygamma="polygamma",
    besseli="besseli", besselk="besselk", LambertW="LambertW", Beta="Beta",
    Var="Var var VAR", Cov="Cov cov COV", Corr="Corr corr Cor", Prob="Pr Prob", Bias="Bias bias", MSE="MSE mse",
    SD="SD sd Std std", SE="SE se",
)  # fmt: skip
"""Names that act on what follows them."""

OTHER_WORDS = _spellings(
    LL="LL loglik",
    calL="lik Lik",
    oo="oo inf infty infin infinity",
    const="const const. constant constants cst",
    data="data Data",
)
USUAL_MACROS = _spellings(
    bbE="E EE Ex expect Expect bbE", bbP="P PP prob bbP", bbV="V", bbR="R RR", bbN="N NN", bbZ="Z ZZ", d="diff ud"
)
"""Commands that preambles define, each nearly always in one way."""
ACRONYMS = _words("Exp MLE MAP CRLB LR LRT RSS SSE SSR SST ESS TSS SS")
"""Runs of letters that are one name, though each letter has a meaning of its own."""
PROSE = _words(
    "and or so if iff for when where with then thus hence since as at by but given let on is otherwise else therefore "
    "gives yields implies because whereas while now also"
)
"""Words that are never the name of a quantity."""

TERMINALS: dict[str, tuple[str, str]] = {
    spelling: (kind, meaning)
    for kind, meanings in {
        "SIGN": {"+": "+", "-": "-", "±": r"\pm", "∓": r"\mp"},
        "JOINT": {"*": r"* \cdot \times \ast \cdotp \bullet \centerdot", "/": r"/ \div \slash"},
        "RELATION": {
            "=": r"= \equiv \eqqcolon", ":=": r"\coloneqq \coloneq \triangleq",
            "<": r"< \lt", ">": r"> \gt", "!=": r"\ne \neq",
            "<=": r"\le \leq \leqslant \leqq", ">=": r"\ge \geq \geqslant \geqq", "≈": r"\approx \simeq \doteq",
            "∝": r"\propto", "in": r"\in", "→": r"\to \rightarrow \longrightarrow \downarrow \uparrow",
            "~": r"\sim ∼ \thicksim",
        },
        "ARROW": {
            "⇔": r"\iff \Leftrightarrow \Longleftrightarrow \leftrightarrow",
            "⇒": r"\implies \Rightarrow \Longrightarrow \Downarrow \therefore \leadsto \rightsquigarrow",
        },
        "SEPARATOR": {",": ",", ";": ";", "|": r"\mid", ":": r": \colon", "and": r"\cap \land", "or": r"\cup \lor"},
        "OPEN": {"(": r"( \lparen", "[": r"[ \lbrack", r"\{": r"\{ \lbrace", "|": r"\lvert", "⌊": r"\lfloor ⌊",
                 "⌈": r"\lceil ⌈", "⟨": r"\langle ⟨", "{": "{"},
        "CLOSE": {")": r") \rparen", "]": r"] \rbrack", r"\}": r"\} \rbrace", "|": r"\rvert", "⌋": r"\rfloor ⌋",
                  "⌉": r"\rceil ⌉", "⟩": r"\rangle ⟩", "}": "}"},
        "DOTS": {"…": r"\dots \ldots \cdots \dotsb \dotsc \dotsm \dotso \hdots"},
        "INFIX": {"binom": r"\choose", "frac": r"\over"},
        "REMARK": {"for all": r"\forall"},
        "NAME": {"top": r"\top \intercal"},
        "BANG": {"!": "!"},
        "PRIME": {"'": r"' \prime"},
        "BREAK": {"&": "&", "row": r"\\ \cr \newline", "gap": r"\quad \qquad"},
    }.items()
    for meaning, spellings in meanings.items()
    for spelling in spellings.split()
}  # fmt: skip

TWO_ARGUMENTS = _spellings(frac=r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", binom=r"\binom \dbinom \tbinom")
ACCENTS = _spellings(
    hat=r"\hat \widehat \Hat", bar=r"\bar \overline \widebar \Bar", tilde=r"\tilde \widetilde \Tilde",
    dot=r"\dot \Dot", ddot=r"\ddot \Ddot",
)  # fmt: skip
FONTS = _commands(
    "mathrm operatorname mathbb mathcal mathbf mathsf mathit mathscr mathtt mathfrak boldsymbol bm mathbbm mathds "
    "vec underline undertilde utilde bold operatornamewithlimits mathop mathnormal Bbb pmb"
)
TEXT = _commands("text textrm textit textbf textsf textnormal textup textsc texttt mbox hbox emph")
SIZES = _commands(
    "left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm Biggm mleft mright"
)
IGNORED = _commands(
    ", ; : ! > / ( ) [ ] displaystyle textstyle scriptstyle limits nolimits nonumber notag qedhere enspace thinspace "
    "medspace thickspace negthinspace allowbreak displaybreak rm bf it cal sf small mathstrut strut hfill relax "
    "because enskip Box blacktriangleleft triangleleft Diamond lozenge qedsymbol "
    "qed square blacksquare checkmark tiny scriptsize footnotesize normalsize large Large LARGE huge Huge "
    "scriptscriptstyle boldmath unboldmath centering smallskip medskip bigskip noindent space nobreak hfil"
) | {" ", "~", "$"}
IGNORED_WITH_ARGUMENT = _commands(
    "label tag hspace vspace phantom hphantom vphantom color intertext shortintertext eqref ref mspace"
)
WRAPPERS = _commands(
    "boxed Aboxed fbox framebox "
    "ensuremath smash mathclap mathllap mathrlap lefteqn shoveleft shoveright mathrel mathbin "
    "mathlarger mathsmaller mathord"
)
"""Commands that leave their argument's meaning as it is."""
ENVIRONMENTS = _words(
    "align aligned alignat alignedat flalign split eqnarray gather gathered equation multline multlined displaymath "
    "math array subequations dmath"
)
ARRAYS = _spellings(matrix="matrix pmatrix bmatrix smallmatrix", determinant="vmatrix", cases="cases dcases")
VECTOR_NOTATION = re.compile(
    r"\\(mathbf|boldsymbol|bm|bf|vec|pmb|top|intercal|nabla|lVert)(?![a-zA-Z])(?!\s*\{?1)|\\\||⊤"
    r"|\\langle[^,()]{0,80}[^\\,()],"
    r"|\^\s*\{?\s*(\\(math[a-z]+|text|rm)\s*\{?\s*)?T\b"
)


def is_known(word: str) -> bool:
    return word in GREEK or word in OPERATORS or word in SAME_LETTER or word in OTHER_WORDS
