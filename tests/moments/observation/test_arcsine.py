"""A beta kernel on an interval over a further polynomial."""

import pytest
from scipy import stats

from symlik import Model


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize(
    ("density", "law"),
    [
        ("1/(pi sqrt((x - t)(3t - x)))", stats.arcsine(0.7, 1.4)),
        ("2 sqrt(t^2 - (x - 2t)^2)/(pi t^2)", stats.semicircular(1.4, 0.7)),
    ],
)
def test_negative_moments(density, law, power):
    found = Model(density, support="t < x < 3t", params="t > 0").expectation(f"1/x^{power}")
    assert float(found.at({"t": 0.7})) == pytest.approx(law.expect(lambda x: x**-power))
    assert found.verify()
