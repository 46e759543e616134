"""The model: declare a density, and ask it questions. What few programs use is imported at its first call."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Expr, ImmutableMatrix, Indexed, MatrixSymbol, S, Symbol
from sympy.logic.boolalg import Boolean

from symlik.derivation import Derivation, run_derivation
from symlik.errors import ModelError
from symlik.estimator import Estimator, derive_mle, make_estimator, with_name
from symlik.inference import asymptotics, likelihood, maximum, sufficiency
from symlik.inference.information import cramer_rao, information
from symlik.inference.joint import combine_entries
from symlik.inference.least_squares import least_squares
from symlik.inference.method_of_moments import method_of_moments
from symlik.inference.properties import moment
from symlik.known_constants import accepts_known, declaring, holds_text, known_sets, read_text
from symlik.named_laws import is_named_law, named_model, warn_of_standard_deviation
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets, declare, declared_name, lags_of, with_latent
from symlik.proof.derived_models import read_target
from symlik.proof.family_formulas import estimate_of
from symlik.proof.named_functions import UNKNOWN, FunctionRole, named_function
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Expect,
    ExpectGiven,
    Indicator,
    Info,
    Largest,
    Mean,
    Median,
    Moment,
    Partial,
    Prob,
    Ranked,
    Smallest,
    Total,
    Var,
    mle_of,
)
from symlik.proof.size_limits import require_within_limits
from symlik.proof.steps import Proof
from symlik.proof.translate import (
    parameter_named,
    size_of_term,
    symbol_table,
    to_exact,
    to_internal,
    to_public,
)
from symlik.time_limits import bounded
from symlik.verify.density import check_density

if TYPE_CHECKING:
    from symlik.em import EM
    from symlik.fitting import Fit
    from symlik.inference.incomplete.bounds import Method
    from symlik.law import Law
    from symlik.notes import Notes
    from symlik.null_hypothesis import NullHypothesis
    from symlik.posterior import Hierarchy, Posterior
    from symlik.pseudo_likelihood import PseudoLikelihood

_NAMES_A_LAW = re.compile(r"[~∼]|\\sim|^\s*[A-Z]\w*\([^()]*\)\s*$")
Declared = Sets | str | Sequence[str] | None


class Model:
    """A sample from a density with unknown parameters.

    `density` is that of one observation, or a law by name, such as "X ~ N(mu, sigma^2)" or a variable of
    `sympy.stats`, which supplies the sets that are not given.

    `support`, `params`, `known` and `covariates` map symbols to their sets.
    `index` is the symbol for an observation's position, `previous` maps an observed variable to the symbol for the
    observation before it, or to a tuple of them, the nearest first. `size` is the number of observations or its letter.
    `where` maps further symbols to their definitions, as in `{p: 1/(1 + exp(-eta)), eta: a + b*z}`.

    A key may be a `MatrixSymbol`, or a family's member such as `p[k]`, whose index has its range in `over`.
    `latent` gives the sets of variables that are not observed. The density is then the joint one.

    All of this may be text: `Model("theta x^(theta - 1)", support="0 < x < 1", params="theta > 0")`.
    """

    _is_sized = True

    def __init__(
        self,
        density: Any,
        *,
        support: Declared = None,
        params: Declared = None,
        known: Declared = None,
        covariates: Declared = None,
        index: Symbol | str | None = None,
        previous: Sets | None = None,
        size: int | Symbol | str | None = None,
        where: Declared = None,
        over: Sets | None = None,
        latent: Declared = None,
    ) -> None:
        if str(type(density).__module__).startswith("scipy.stats"):
            raise ModelError('a law of scipy.stats has no formula: name it in text, as in "X ~ N(mu, sigma^2)"')
        given: dict[str, Any] = {"support": support, "params": params, "known": known, "covariates": covariates}
        given |= {"latent": latent, "where": where, "over": over, "previous": previous, "index": index, "size": size}
        if holds_text([*given.values()]) or (isinstance(density, str) and "~" not in density):
            from symlik.text_input import read_declaration

            density, given = read_declaration(density, given)
        self._declare(density, **given)

    def _declare(
        self,
        density: Any,
        support: Sets | None,
        params: Sets | None,
        known: Sets | None,
        covariates: Sets | None,
        index: Symbol | None,
        previous: Sets | None,
        size: int | Symbol | None,
        where: Sets | None,
        over: Sets | None,
        latent: Sets | None,
    ) -> None:
        support, params = {} if support is None else support, {} if params is None else params
        if latent is not None:
            support = with_latent(support, latent)
        if is_named_law(density):
            warn_of_standard_deviation(density)
            roles = {"support": support, "params": params, "known": known or {}, "covariates": covariates or {}}
            roles["over"] = over or {}
            others = [index, *(u for own in lags_of(previous).values() for u in own)]
            density, support, params, known, size, over = named_model(density, roles, others, size, where)
        self.declaration = declare(density, support, params, known, covariates, index, previous, size, where, over)
        self._is_sized = size is not None
        bounded(lambda: check_density(self.declaration))
        if latent:
            from symlik.inference.incomplete.marginal import observed_model

            self.declaration = bounded(lambda: observed_model(self.declaration, set(map(declared_name, latent))))

    @staticmethod
    def join(*samples: Model) -> Model:
        """Independent samples of their own sizes as one model, which shares the parameters that have one symbol.

        A sample that was given no `size` gets `n1`, `n2`, ... by its place.
        """
        from symlik.proof.join import join

        if stray := [sample for sample in samples if not isinstance(sample, Model)]:
            raise ModelError(f"`join` takes models, each as an argument of its own, not {type(stray[0]).__name__}")
        return Model._from_declaration(join([m.declaration for m in samples], [m._is_sized for m in samples]))

    def __repr__(self) -> str:
        model = self.declaration
        density = (
            to_public(model, model.density)
            if model.structure - {"samples"}
            else model.density.xreplace(model.originals)
        )
        return f"<Model of {', '.join(map(str, model.support))} with the density {density}>"

    def _repr_markdown_(self) -> str:
        from symlik.notes import Notes

        return Notes().model(self, ()).as_text("markdown")

    @property
    def n(self) -> Expr:
        """The sample size: `n`, or another letter if the model uses that one. Of several samples, their total."""
        return Add(*self.declaration.sizes)

    def sum(self, term: Any) -> Expr:
        """The sum of a term over the sample, as in `model.sum(x**2)`."""
        return self._statistic(Total, term)

    def mean(self, term: Any) -> Expr:
        return self._statistic(Mean, term)

    def max(self, term: Any) -> Expr:
        return self._statistic(Largest, term)

    def min(self, term: Any) -> Expr:
        return self._statistic(Smallest, term)

    def median(self, term: Any) -> Expr:
        return self._statistic(Median, term)

    def order(self, term: Any, rank: Any) -> Expr:
        """The order statistic of this rank: 1 is the smallest value, and `model.n` the largest."""
        rank = to_exact(rank)
        n = self._term(term)[2]
        beyond = (rank - n).is_number and (rank - n).is_positive
        if beyond or not isinstance(rank, Expr) or (rank.is_number and not (rank.is_Integer and rank >= 1)):
            raise ModelError(f"the rank of an order statistic is a whole number from 1 to {n}, not {rank}")
        if rank in (1, n):
            return self._statistic(Smallest if rank == 1 else Largest, term)
        return self._statistic(Ranked, term, rank)

    @accepts_known
    def likelihood(self) -> Derivation:
        return run_derivation(self.declaration, "likelihood", self.declaration.lik, likelihood.likelihood)

    @accepts_known
    def log_likelihood(self) -> Derivation:
        return run_derivation(self.declaration, "log_likelihood", self.declaration.log_lik, likelihood.log_likelihood)

    @accepts_known
    def kernel(self) -> Derivation:
        """The log-likelihood without the terms that hold no parameter."""
        return run_derivation(self.declaration, "kernel", self.declaration.log_lik, likelihood.kernel)

    @accepts_known
    def score(self, parameter: Any = None) -> Derivation:
        """The derivative of the log-likelihood; with no argument, the vector of them."""
        derive = likelihood.score
        if self.declaration.latent and self.declaration.density_lemma:
            from symlik.inference.incomplete.em import observed_score as derive
        return self._vector("score", lambda p: Partial(self.declaration.log_lik, p), derive, parameter)

    @accepts_known
    def information(self, first: Any = None, second: Any = None) -> Derivation:
        """The whole sample's expected information; with no argument, the matrix."""
        return self._matrix("information", Info, information, first, second)

    @accepts_known
    def observed_information(self, first: Any = None, second: Any = None) -> Derivation:
        """Minus the second derivative of the log-likelihood; with no argument, the matrix."""

        def quantity(p: Symbol, q: Symbol) -> Expr:
            return -Partial(self.declaration.log_lik, p, q)

        return self._matrix("observed_information", quantity, asymptotics.observed_information, first, second)

    @accepts_known
    def mle(self, parameter: Any = None) -> Derivation:
        """The maximum likelihood estimator of a parameter or a function of them; with no argument, of all."""
        model = self.declaration
        if parameter is None and len(model.params) > 1:
            return run_derivation(model, "mle", ImmutableMatrix([mle_of(p) for p in model.params]), maximum.joint_mle)
        return derive_mle(model, self._target(parameter))

    @accepts_known
    def least_squares(self, parameter: Any = None) -> Derivation:
        """The unconstrained minimiser of the sum of squares between the observations and their means."""
        return self._vector("least_squares", _tilde_estimate, least_squares, parameter)

    @accepts_known
    def method_of_moments(self, parameter: Any = None) -> Derivation:
        return self._vector("method_of_moments", _tilde_estimate, method_of_moments, parameter)

    @accepts_known
    def cramer_rao(self, target: Any = None) -> Derivation:
        """The least variance of an unbiased estimator of a function of the parameters."""
        goal = self._target(target)
        return run_derivation(self.declaration, "cramer_rao", goal, cramer_rao, goal)

    @accepts_known
    def expectation(self, formula: Any, given: Any = None) -> Derivation:
        """The expectation of a function of one observation, or of a statistic. `given` is an event or a statistic."""
        return self._moment("expectation", formula, given)

    @accepts_known
    def variance(self, formula: Any, given: Any = None) -> Derivation:
        return self._moment("variance", formula, given)

    @accepts_known
    def law(self, statistic: Any) -> Law:
        """The exact law of a statistic, or of a function of one observation. As a pivot, it may hold parameters."""
        from symlik.inference.distributions.questions import statistic_law
        from symlik.law import derive_law

        body = self._formula(statistic)
        return derive_law(self.declaration, body, statistic_law, body)

    @accepts_known
    def independence(self, first: Any, second: Any) -> Derivation:
        """True where Cochran's theorem shows two statistics, or two estimators, to be independent."""
        from symlik.inference.normal_theory.laws import independence_proof

        pair = [part.statistic if isinstance(part, Estimator) else self._formula(part) for part in (first, second)]
        origins = tuple(part.subject for part in (first, second) if isinstance(part, Estimator))
        return run_derivation(self.declaration, "independence", pair[0], independence_proof, *pair, origins)

    @accepts_known
    def probability(self, event: Any, given: Any = None) -> Derivation:
        """Of a SymPy relation, or of several joined by `&`, `|` and `~`. `given` is an event or a statistic."""
        from symlik.inference.distributions.questions import probability_proof

        read = self._event(event)
        if given is not None:
            return self._conditional("probability", Indicator(read), given)
        return run_derivation(self.declaration, "probability", Prob(read), probability_proof, read)

    @accepts_known
    def estimator(self, what: Any = None, of: Any = None, *, name: str | None = None) -> Estimator:
        """The MLE of a parameter, or a statistic (a formula or a derivation) taken as an estimator `of` a target.

        `name` is its symbol in LaTeX, such as "S^2".
        """
        if what is None or isinstance(what, str):
            what = to_public(self.declaration, self._parameter(what))
        estimator = make_estimator(self.declaration, what, of)
        return estimator if name is None else with_name(estimator, name)

    @accepts_known
    def score_mean(self, parameter: Any = None) -> Derivation:
        return self._score_moment("score_mean", Expect, asymptotics.score_mean, parameter)

    @accepts_known
    def score_variance(self, parameter: Any = None) -> Derivation:
        return self._score_moment("score_variance", Var, asymptotics.score_variance, parameter)

    @accepts_known
    def score_law(self, parameter: Any = None) -> Derivation:
        """That the score is asymptotically normal. The result is its variance."""
        return self._score_moment("score_law", Var, asymptotics.score_law, parameter)

    @accepts_known
    def limit_law(self, target: Any = None) -> Derivation:
        """That the MLE of a function of the parameters is asymptotically normal; with no argument, of all of them.

        The result is the variance, or the covariance matrix, of the approximating normal law at the sample's size.
        """
        model = self.declaration
        if target is None and len(model.params) > 1:
            return run_derivation(model, "limit_law", model.unused("V", "W"), asymptotics.joint_limit_law)
        goal = read_target(model, target)
        return run_derivation(model, "limit_law", model.unused("V", "W"), asymptotics.limit_law, goal)

    @accepts_known
    def sufficient(self) -> Derivation:
        """A sufficient statistic, or a column of them, by factorisation."""
        return run_derivation(self.declaration, "sufficient", self.declaration.unused("T", "S"), sufficiency.sufficient)

    @accepts_known
    def minimal_sufficient(self) -> Derivation:
        """A minimal sufficient statistic, by the ratio of two samples' likelihoods. It may be the order statistics."""
        from symlik.best_estimators import derive_minimal

        return derive_minimal(self.declaration)

    @accepts_known
    def complete(self, statistic: Any = None) -> Derivation:
        """Whether a statistic, or a `Matrix` of them, is complete; with no argument, that of `sufficient()`."""
        from symlik.best_estimators import derive_completeness

        return derive_completeness(self.declaration, statistic)

    @accepts_known
    def umvue(self, target: Any = None) -> Estimator:
        """The unbiased estimator of least variance of a function of the parameters, by Lehmann-Scheffé."""
        from symlik.best_estimators import best_unbiased

        return Estimator(self.declaration, best_unbiased(self.declaration, target))

    @accepts_known
    def exponential_family(self) -> Derivation:
        """The density in exponential-family form."""
        model = self.declaration
        quantity = model.density_node
        return run_derivation(model, "exponential_family", quantity, sufficiency.exponential_family)

    def test(
        self, null: Any, *, against: Any = None, known: Sets | None = None, free: Sets | None = None
    ) -> NullHypothesis:
        """A null such as `{mu: 0}`, `{a: b}` or `mu <= mu_0`, against all else unless `against` says otherwise.

        `free` declares the null's own parameters, as in `test({a: m, b: m}, free={m: Reals})`.
        """
        known, free = (known_sets(self.declaration, sets) for sets in (known, free))
        if holds_text([null, against]):
            null, against = (_read_hypothesis(declaring(self.declaration, known), part) for part in (null, against))
        if "families" in self.declaration.structure:
            from symlik.family_hypothesis import family_hypothesis

            return bounded(lambda: family_hypothesis(self.declaration, null, against, known, free))
        if free and against is None and "matrices" in self.declaration.structure:
            from symlik.proportional_hypothesis import proportional_hypothesis

            if found := bounded(lambda: proportional_hypothesis(self.declaration, null, known, free)):
                return found
        from symlik.inference import hypotheses
        from symlik.null_hypothesis import NullHypothesis

        return NullHypothesis(
            *bounded(lambda: hypotheses.read_hypotheses(self.declaration, null, against, known, free))
        )

    @accepts_known
    def exact_interval(self, target: Any = None, level: Any = 0.95) -> Derivation:
        """The column of its two ends, with equal tails. The level is a number, a new symbol or, say, `1 - alpha`."""
        from symlik.exact_interval import derive_interval

        return derive_interval(self.declaration, target, level)

    @accepts_known
    def wald_interval(self, target: Any = None) -> Derivation:
        """The column of its two ends, in terms of the normal quantile z."""
        from symlik.inference import hypotheses

        goal = read_target(self.declaration, target)
        return run_derivation(
            self.declaration, "wald_interval", self.declaration.unused("C", "K"), hypotheses.wald_interval, goal
        )

    @accepts_known
    def profile_interval(self, parameter: Any = None) -> Derivation:
        """The result is the likelihood-ratio statistic at a trial value: the interval is where it is at most z^2."""
        from symlik.inference import hypotheses

        p = self._parameter(parameter)
        return run_derivation(
            self.declaration, "profile_interval", self.declaration.unused("Lambda"), hypotheses.profile_interval, p
        )

    def pseudo(self, working: Any, *, known: Sets | None = None) -> PseudoLikelihood:
        """Maximise a working `Model`'s likelihood, or the sum of a formula, while this model stays the true one."""
        from symlik.inference import pseudo
        from symlik.pseudo_likelihood import PseudoLikelihood

        model = declaring(self.declaration, known)
        if isinstance(working, Model):
            return PseudoLikelihood(bounded(lambda: pseudo.read_working(model, working.declaration)))
        return PseudoLikelihood(bounded(lambda: pseudo.read_objective(model, working)))

    def posterior(self, prior: Any, *, known: Sets | None = None) -> Posterior:
        """`prior` is a density up to a constant, "flat" or "jeffreys". `known` declares its hyperparameters."""
        from symlik.posterior import make_posterior

        known = known_sets(self.declaration, known)
        if isinstance(prior, str) and not _NAMES_A_LAW.search(prior):
            prior = read_text(declaring(self.declaration, known), prior)
            prior = Symbol(prior) if isinstance(prior, str) and prior in symbol_table(self.declaration) else prior
        return make_posterior(self.declaration, prior, known)

    @accepts_known
    def jeffreys(self) -> Derivation:
        """Jeffreys's prior, up to a constant."""
        from symlik.inference.bayes.prior import jeffreys

        model = self.declaration
        return run_derivation(model, "jeffreys", named_function(FunctionRole.PRIOR, UNKNOWN, *model.params), jeffreys)

    def hierarchy(self, prior: Any, *, params: Sets, known: Sets | None = None) -> Hierarchy[Model]:
        """Give each observation its own parameter, drawn from a prior whose unknown hyperparameters are `params`."""
        from symlik.posterior import Hierarchy, make_hierarchy

        return Hierarchy(make_hierarchy(self.declaration, prior, params, known), Model._from_declaration)

    @accepts_known
    def censored(self, *, below: Any = None, above: Any = None) -> Model:
        """The model in which a value past a bound is recorded as that bound: a number, a constant or a covariate."""
        from symlik.inference.incomplete.censoring import censored_model

        return self._limited("censored", censored_model, below, above)

    @accepts_known
    def truncated(self, *, below: Any = None, above: Any = None) -> Model:
        """The model of the values within the bounds, or at them. The others are never seen."""
        from symlik.inference.incomplete.censoring import truncated_model

        return self._limited("truncated", truncated_model, below, above)

    def em(self) -> EM:
        """The EM algorithm, for a model with latent variables or censoring."""
        from symlik.em import EM

        if self.declaration.complete is None:
            raise ModelError("EM needs data that are incomplete: declare `latent` variables, or call `censored`")
        return EM(self.declaration)

    def fit(self, data: Any, **options: Any) -> Fit:
        """Estimates from a mapping, data frame or file of the observed variables, covariates and known constants."""
        from symlik.fitting import fit

        return fit(self.declaration, data, **options)

    def notes(self, **options: Any) -> Notes:
        from symlik.notes import notes_of

        return notes_of(self, **options)

    @classmethod
    def _from_declaration(cls, declaration: Declaration) -> Model:
        """A model that a proof has produced, whose density needs no check."""
        model = cls.__new__(cls)
        model.declaration = declaration
        return model

    def _limited(self, method: Method, derive: Callable[..., Declaration], below: Any, above: Any) -> Model:
        from symlik.inference.incomplete.bounds import read_bounds

        model = self.declaration
        limited = self._from_declaration(bounded(lambda: derive(model, read_bounds(model, method, below, above))))
        limited._is_sized = self._is_sized
        return limited

    def _with_known(self, known: Sets) -> Model:
        return self._from_declaration(declaring(self.declaration, known))

    def _score_moment(self, kind: str, node: type[Moment], derive: Callable[..., Proof], parameter: Any) -> Derivation:
        p = self._parameter(parameter)
        return run_derivation(self.declaration, kind, node(Partial(self.declaration.log_lik, p)), derive, p)

    def _matrix(
        self, kind: str, quantity: Callable[..., Expr], derive: Callable[..., Proof], first: Any, second: Any
    ) -> Derivation:
        model = self.declaration
        if first is None and second is None and len(model.params) > 1:
            order = list(model.params)
            # A block below the diagonal is the transpose of the one above it, and not that same one.
            key = (lambda _: 0) if "matrices" in model.structure else order.index
            pairs = tuple(tuple(tuple(sorted((p, q), key=key)) for q in order) for p in order)
            matrix = ImmutableMatrix([[quantity(*pair) for pair in row] for row in pairs])
            return run_derivation(model, kind, matrix, combine_entries, derive, pairs)
        p = self._parameter(second if first is None else first)
        q = p if second is None else self._parameter(second)
        return run_derivation(model, kind, quantity(p, q), derive, p, q)

    def _parameter(self, given: Any) -> Symbol:
        return parameter_named(self.declaration, given)

    def _target(self, given: Any) -> Expr:
        return to_internal(self.declaration, given) if isinstance(given, Expr) else self._parameter(given)

    def _statistic(self, kind: type[Aggregate], term: Any, *rank: Any) -> Expr:
        model, (body, *rank_read), size = self._term(term, *rank)
        return to_public(model, body if size == 1 else kind(body, *rank_read))

    def _term(self, term: Any, *rank: Any) -> tuple[Declaration, list[Expr], Expr]:
        """As read, with its sample's size. A symbol that the model lacks is left for the question's `known`."""
        parts = [to_exact(part) for part in (term, *rank)]
        for part in parts:
            require_within_limits(part)
        names = symbol_table(self.declaration)
        written = {
            symbol for part in parts for symbol in part.free_symbols if isinstance(symbol, Symbol | MatrixSymbol)
        }
        observed = {entry.base.label for part in parts for entry in part.atoms(Indexed)}
        others = sorted((symbol for symbol in written - observed if symbol.name not in names), key=str)
        model = declaring(self.declaration, dict.fromkeys(others, S.Reals))
        read = [to_internal(model, part) for part in parts]
        sample = model.sample_of(read[0])
        return model, read, S.One if sample and sample.n == 1 else size_of_term(model, read[0], term)

    def _formula(self, given: Any) -> Expr:
        formula = to_internal(self.declaration, given)
        if not isinstance(formula, Expr):
            raise ModelError(f"expected a formula in the observations, not {given}")
        return formula

    def _event(self, given: Any) -> Basic:
        if isinstance(given, bool):
            raise ModelError(f"expected an event, not {given}: Python's == and != compare formulas, so use Eq and Ne")
        event = to_internal(self.declaration, given)
        if isinstance(event, Expr) or not isinstance(event, Boolean):
            raise ModelError(f"an event must be a SymPy relation, such as x > 1 or Eq(x, 0), and {given} is not")
        return event

    def _conditional(self, kind: str, body: Expr, given: Any) -> Derivation:
        from symlik.inference.distributions.conditioning import conditional_proof

        held = self._formula(given) if isinstance(given, Expr) else self._event(given)
        return run_derivation(self.declaration, kind, ExpectGiven(body, held), conditional_proof, kind, body, held)

    def _moment(self, kind: str, formula: Any, given: Any) -> Derivation:
        if given is not None:
            return self._conditional(kind, self._formula(formula), given)
        body = to_internal(self.declaration, formula)
        return run_derivation(
            self.declaration, kind, (Expect if kind == "expectation" else Var)(body), moment, kind, body
        )

    def _vector(
        self, kind: str, quantity: Callable[[Symbol], Expr], derive: Callable[..., Proof], parameter: Any
    ) -> Derivation:
        model = self.declaration
        if parameter is None and len(model.params) > 1:
            column = ImmutableMatrix([quantity(p) for p in model.params])
            return run_derivation(model, kind, column, combine_entries, derive, tuple(((p,),) for p in model.params))
        p = self._parameter(parameter)
        return run_derivation(model, kind, quantity(p), derive, p)


def _read_hypothesis(model: Declaration, given: Any) -> Any:
    if not isinstance(given, Mapping):
        return read_text(model, given)
    values = {key: read_text(model, value) for key, value in given.items()}
    return {key: Symbol(value) if isinstance(value, str) else value for key, value in values.items()}


def _tilde_estimate(parameter: Symbol) -> Estimate:
    return estimate_of(parameter, parameter, "tilde")
