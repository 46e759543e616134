"""Whether the density may be differentiated by a parameter under the integral sign."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Derivative, Expr, S, Subs, Symbol, log

from symlik.algebra.calculus import derivative
from symlik.algebra.logs import log_of
from symlik.algebra.rational import is_zero
from symlik.algebra.signs import Sign, facts_of
from symlik.moments.observation.expectation import is_random
from symlik.moments.observation.pieces import on_side, switches
from symlik.moments.observation.scope import Scope, condition, finished
from symlik.moments.observation.substitutions import inverse
from symlik.proof.claims import Claim, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Density, Partial, symbols_in
from symlik.proof.steps import Phrase, Step, Undecided, phrase, say


@dataclass(frozen=True)
class Regularity:
    obstacle: Phrase | None = None
    """Why the model is not regular in the parameter, as a clause; None if it is."""
    steps: tuple[Step, ...] = ()
    kinked: bool = False
    """Whether the first derivative jumps, so that the second says nothing about the information."""
    conditions: tuple[Relation, ...] = ()

    @property
    def regular(self) -> bool:
        return self.obstacle is None

    @property
    def evidence(self) -> Claim | None:
        return next((step.claim for step in reversed(self.steps) if step.claim), None)


def log_density_node(model: Declaration) -> Expr:
    return log(Density(*model.support, *model.params), evaluate=False)


@once
def one_score(model: Declaration, parameter: Symbol) -> Expr:
    """The derivative of one observation's log-density."""
    score = derivative(log_of(model.density, facts_of(model)), parameter)
    if score.has(Derivative, Subs):
        raise Undecided("information.no_derivative", parameter=parameter)
    return score


@once
def regularity(model: Declaration, parameter: Symbol) -> Regularity:
    if model.params[parameter].discrete:
        obstacle = phrase("information.discrete", parameter=parameter)
        return Regularity(obstacle, (say("information.no_limit", parameter=parameter),))
    if parameter in model.edge_params:
        return Regularity(phrase("information.moving_support", parameter=parameter), _moving_end(model, parameter))
    facts = facts_of(model)
    moving = [s for s in switches(model.density) if parameter in symbols_in(s) and not facts.sign(s).strict]
    for switch in moving:
        if jump := _jump(model, switch, parameter):
            return Regularity(phrase("information.moving_jump", parameter=parameter), (jump,))
    corners = tuple(condition(switch, "!=", facts) for switch in moving if not is_random(model, switch))
    if any(model.varies(corner.left - corner.right) for corner in corners):
        raise Undecided("information.no_derivative", parameter=parameter)
    return Regularity(kinked=len(corners) < len(moving), conditions=corners)


def _moving_end(model: Declaration, parameter: Symbol) -> tuple[Step, ...]:
    facts = facts_of(model)
    ends = ((x, end) for x, domain in model.support.items() for end in (domain.high, domain.low))
    x, end = next((x, end) for x, end in ends if parameter in symbols_in(end))
    speed = Relation(Partial(end, parameter), "=", derivative(end, parameter))
    steps = [say("information.end_moves", speed, variable=x, end=end, parameter=parameter)]
    score = one_score(model, parameter)
    if not is_random(model, score) and Sign.ZERO not in facts.sign(score := finished(score, facts)):
        claim = Relation(Partial(log_density_node(model), parameter), "=", score)
        steps.append(say("information.score_not_centred", claim))
    return tuple(steps)


def _jump(model: Declaration, switch: Expr, parameter: Symbol) -> Step | None:
    """The step that shows the density's jump where the switch is 0; None if the two sides meet."""
    facts = facts_of(model)
    variable = next((x for x in model.support if x in symbols_in(switch)), parameter)
    scope = Scope(variable, model.domains[variable], facts)
    found = None if scope.domain.discrete else inverse(switch, S.Zero, scope)
    if found is not None:
        left, right = (on_side(model.density, switch, side).xreplace({variable: found[0]}) for side in (-1, 1))
        if left == right or is_zero(left - right):
            return None
        left, right = finished(left, facts), finished(right, facts)
        if not switches(left - right) and (Sign.ZERO not in facts.sign(left - right) or not symbols_in(left - right)):
            return say("information.jump", Relation(left, "!=", right), variable=variable, point=found[0])
    raise Undecided("information.no_derivative", parameter=parameter)
