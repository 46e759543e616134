"""A posterior, and a hierarchy of two levels: the questions that can be asked about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from sympy import Expr, MatrixSymbol, S, Symbol

from symlik.derivation import Derivation, run_derivation
from symlik.errors import ModelError, NoResultError
from symlik.inference.bayes import hierarchical, posterior
from symlik.inference.bayes.hierarchical import HierarchicalModel
from symlik.inference.bayes.mode import mode
from symlik.inference.bayes.prior import Prior, PriorSpecification, read_prior
from symlik.inference.bayes.update import update
from symlik.known_constants import accepts_known, declaring
from symlik.named_laws import is_named_law
from symlik.named_priors import named_prior
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets, internal_symbol, require_mapping
from symlik.proof.derived_models import read_constants, read_target, with_known
from symlik.proof.domain import REALS
from symlik.proof.named_functions import UNKNOWN, FunctionRole, named_function, unknown_estimate
from symlik.proof.nodes import mentions
from symlik.proof.steps import Proof, Undecided
from symlik.proof.translate import parameter_named, symbol_table, to_exact, to_internal
from symlik.time_limits import bounded

if TYPE_CHECKING:
    from symlik.estimator import Estimator
    from symlik.law import Law
    from symlik.pictures import Picture

ModelT = TypeVar("ModelT")


@dataclass(frozen=True, repr=False)
class Posterior:
    """The law of the parameters given the sample. With several parameters, name the one that a question is about."""

    model: Declaration
    prior: PriorSpecification

    def __repr__(self) -> str:
        return f"<Posterior of {self.model.parameter_list}>"

    def _repr_markdown_(self) -> str:
        return self.density()._repr_markdown_()

    @accepts_known
    def density(self, parameter: Any = None) -> Derivation:
        """The outcome is `nonexistent` where the posterior is improper."""
        if parameter is not None:
            parameter = parameter_named(self.model, parameter)
        alone = () if parameter is None or len(self.model.params) == 1 else (parameter,)
        return self._derived(FunctionRole.POSTERIOR, tuple(alone or self.model.params), posterior.density, *alone)

    @accepts_known
    def mean(self, target: Any = None) -> Derivation:
        """Of a parameter, or of a function of the parameters."""
        goal = read_target(self.model, target)
        return self._derived(FunctionRole.POSTERIOR_MEAN, (goal,), posterior.mean, goal)

    @accepts_known
    def variance(self, target: Any = None) -> Derivation:
        goal = read_target(self.model, target)
        return self._derived(FunctionRole.POSTERIOR_VARIANCE, (goal,), posterior.variance, goal)

    @accepts_known
    def mode(self, parameter: Any = None) -> Derivation:
        """Where the one parameter's own posterior density is highest."""
        symbol = parameter_named(self.model, parameter)
        return run_derivation(
            self.model, "posterior_mode", unknown_estimate(symbol), self._rule(mode), self.prior, symbol
        )

    @accepts_known
    def marginal_likelihood(self) -> Derivation:
        """The density of the sample with the parameters integrated out, under the normalised prior."""
        quantity = named_function(FunctionRole.MARGINAL, UNKNOWN)
        return run_derivation(
            self.model, "marginal_likelihood", quantity, self._rule(posterior.marginal_likelihood), self.prior
        )

    @accepts_known
    def law(self, parameter: Any = None) -> Law:
        """Of one parameter, with the others integrated out. Of a vector, any linear function will do."""
        from symlik.inference.bayes.laws import parameter_law
        from symlik.law import derive_law

        symbol = (read_target if "matrices" in self.model.structure else parameter_named)(self.model, parameter)
        quantity = named_function(FunctionRole.POSTERIOR, UNKNOWN, symbol)
        return derive_law(self.model, quantity, self._rule(parameter_law), self.prior, symbol, posterior=True)

    @accepts_known
    def predictive(self) -> Law:
        """The law of one further observation, given the sample. With vectors, its covariate x is `x_new`."""
        from symlik.inference.bayes.laws import predictive_law
        from symlik.law import derive_law

        quantity = named_function(FunctionRole.POSTERIOR, UNKNOWN, self.model.point_letter)
        if self.model.structure == {"matrices"}:
            from symlik.inference.normal_theory import posterior as normal

            wider = normal.with_new_covariates(self.model)[0]
            return derive_law(wider, quantity, normal.predictive_law, self.prior, self.model, posterior=True)
        return derive_law(self.model, quantity, predictive_law, self.prior, posterior=True)

    @accepts_known
    def credible_interval(self, target: Any = None, level: Any = 0.95) -> Derivation:
        """The column of the two ends, with equal tails, for a parameter or a monotone function of one."""
        from symlik.exact_interval import read_level
        from symlik.inference.bayes.probabilities import credible_interval

        goal, (model, chance) = read_target(self.model, target), read_level(self.model, level, "credible")
        quantity = model.unused("C", "K")
        return run_derivation(model, "posterior_interval", quantity, credible_interval, self.prior, goal, chance)

    @accepts_known
    def estimator(self, loss: Any, action: Any) -> Estimator:
        """The Bayes rule, for a loss in the parameters and the symbol `action`. It estimates what the loss aims at."""
        from symlik.estimator import Estimator
        from symlik.inference.properties import EstimatorDefinition

        model, given = self.model, to_exact(loss)
        kinds = (Symbol, MatrixSymbol) if (with_vectors := "matrices" in model.structure) else Symbol
        if not isinstance(action, kinds) or action.name in symbol_table(model):
            raise ModelError(f"the action must be a symbol that the model lacks, and {action} is not")
        symbol = internal_symbol(action, S.Reals, {}) if with_vectors else Symbol(action.name)
        if with_vectors:
            from symlik.inference.normal_theory import posterior as for_vectors

            bayes_rule, loss_target = for_vectors.bayes_rule, for_vectors.loss_target
        else:
            from symlik.inference.bayes import decision

            bayes_rule, loss_target = decision.bayes_rule, decision.loss_target
        cost = to_internal(with_known(model, ((symbol, REALS, action),)), given)
        if not isinstance(cost, Expr) or not mentions(cost, [symbol]) or not model.depends_on_parameters(cost):
            raise ModelError(f"a loss is a formula in the action {action} and the parameters, and {loss} is not")
        if mentions(cost, model.varying):
            raise ModelError(f"a loss cannot depend on the observations, as {loss} does")
        target = next(p for p in model.params if mentions(cost, [p]))
        proof = run_derivation(
            model, "bayes_rule", unknown_estimate(target), bayes_rule, self.prior, cost, symbol
        ).proof
        if proof.value is None:
            return Estimator(model, EstimatorDefinition(unknown_estimate(target), target, proof))
        return Estimator(model, EstimatorDefinition(proof.quantity, loss_target(model, cost, symbol), proof))

    def plot(self, values: Any) -> Picture:
        """The prior beside the posterior, at these values. It needs the kernel, but not its integral."""
        from symlik.pictures.prior_posterior import prior_and_posterior

        model = self.model
        if len(model.params) > 1 or "matrices" in model.structure:
            raise ModelError("the prior and the posterior are drawn for a model with one parameter, and no vectors")
        try:
            state = bounded(lambda: update(model, self.prior))
        except Undecided:
            raise NoResultError(f"the posterior has no kernel to draw. {self.density().reason}") from None
        ((parameter, domain),) = model.params.items()
        kernel = Prior(state.kernel.formula, state.edges).everywhere
        return prior_and_posterior(model, state.prior.everywhere, kernel, parameter, domain, values)

    def _with_known(self, known: Sets) -> Posterior:
        return replace(self, model=declaring(self.model, known))

    def _rule(self, derive: Callable[..., Any]) -> Callable[..., Any]:
        """In a model with vectors, the rule of the same name for a normal posterior."""
        if "matrices" not in self.model.structure:
            return derive
        from symlik.inference.normal_theory import posterior as for_vectors

        return getattr(for_vectors, derive.__name__)

    def _derived(
        self, role: FunctionRole, of: tuple[Expr, ...], derive: Callable[..., Proof], *arguments: Any
    ) -> Derivation:
        kind = "posterior_density" if role is FunctionRole.POSTERIOR else role.value
        return run_derivation(
            self.model, kind, named_function(role, UNKNOWN, *of), self._rule(derive), self.prior, *arguments
        )


@dataclass(frozen=True, repr=False)
class Hierarchy(Generic[ModelT]):
    """Each observation has its own value of the parameter, and these are independent draws from one prior.

    Results about one unit are for unit number j (or another letter, if the model uses that one).
    """

    levels: HierarchicalModel
    as_model: Callable[[Declaration], ModelT]

    def __repr__(self) -> str:
        return f"<Hierarchy with the hyperparameters {', '.join(str(h[2]) for h in self.levels.hyper)}>"

    @accepts_known
    def marginal_density(self) -> Derivation:
        """The density of one observation, with its own parameter integrated out."""
        unit = self.levels.unit
        return run_derivation(
            unit,
            "marginal_density",
            named_function(FunctionRole.MARGINAL, UNKNOWN),
            hierarchical.marginal_density,
            self.levels,
        )

    @accepts_known
    def marginal(self) -> ModelT:
        """The model with that density, whose parameters are the hyperparameters: its MLE and its fit are theirs."""
        return self.as_model(self._marginal_declaration())

    @accepts_known
    def unit(self) -> Posterior:
        """One unit's posterior from its own observation, with the hyperparameters taken as known."""
        return Posterior(self.levels.unit, self.levels.prior)

    @accepts_known
    def empirical_bayes(self, parameter: Any = None) -> Derivation:
        """A unit's posterior mean, at the hyperparameters that maximise the marginal likelihood."""
        symbol = self._parameter(parameter)
        quantity = unknown_estimate(symbol)
        return run_derivation(
            self.levels.unit, "empirical_bayes", quantity, hierarchical.empirical_bayes, self.levels, symbol
        )

    @accepts_known
    def mean(self, hyperprior: Any, parameter: Any = None) -> Derivation:
        """A unit's posterior mean given all the observations, under a prior on the hyperparameters."""
        return self._posterior_moment(FunctionRole.POSTERIOR_MEAN, hyperprior, parameter)

    @accepts_known
    def variance(self, hyperprior: Any, parameter: Any = None) -> Derivation:
        return self._posterior_moment(FunctionRole.POSTERIOR_VARIANCE, hyperprior, parameter)

    def _with_known(self, known: Sets) -> Hierarchy[ModelT]:
        whole, unit = (declaring(model, known) for model in (self.levels.whole, self.levels.unit))
        return replace(self, levels=replace(self.levels, whole=whole, unit=unit))

    def _marginal_declaration(self) -> Declaration:
        density = self.marginal_density()
        if density.proof.value is None or density.conditions:
            raise NoResultError(f"there is no marginal model. {density.reason}")
        return bounded(lambda: hierarchical.marginal_model(self.levels.unit, self.levels))

    def _parameter(self, given: Any) -> Symbol:
        return parameter_named(self.levels.unit, given)

    def _posterior_moment(self, role: FunctionRole, hyperprior: Any, parameter: Any) -> Derivation:
        if _is_named_prior(hyperprior):
            hyperprior, letters = named_prior(self._marginal_declaration(), hyperprior, None)
            if letters:
                return self._with_known(letters)._posterior_moment(role, hyperprior, parameter)
        symbol, prior_of_hyper = self._parameter(parameter), read_prior(self._marginal_declaration(), hyperprior)
        unit, is_variance = self.levels.unit, role is FunctionRole.POSTERIOR_VARIANCE
        quantity = named_function(role, UNKNOWN, symbol)
        return run_derivation(
            unit,
            role.value,
            quantity,
            hierarchical.hierarchical_moment,
            self.levels,
            symbol,
            prior_of_hyper,
            is_variance,
        )


def make_posterior(model: Declaration, prior: Any, known: Sets | None) -> Posterior:
    if _is_named_prior(prior):
        prior, letters = named_prior(model, prior, known)
        known = {**(known or {}), **letters}
    model = with_known(model, read_constants(model, known))
    return Posterior(model, bounded(lambda: read_prior(model, prior)))


def make_hierarchy(model: Declaration, prior: Any, params: Sets, known: Sets | None) -> HierarchicalModel:
    if _is_named_prior(prior):
        require_mapping("params", params)
        prior, letters = named_prior(model, prior, {**(known or {}), **params})
        known = {**(known or {}), **letters}
    model = with_known(model, read_constants(model, known))
    hyper = read_constants(model, params, "params")
    whole = with_known(model, hyper)
    return hierarchical.declare_hierarchy(whole, bounded(lambda: read_prior(whole, prior)), hyper)


def _is_named_prior(prior: Any) -> bool:
    """Other text is the name of a rule, such as "flat"."""
    return is_named_law(prior) and not (isinstance(prior, str) and prior.isidentifier())
