import pytest

import symlik


@pytest.fixture(autouse=True)
def patience():
    """No verdict should turn on how busy the machine is. Tests of the time limit set their own."""
    with symlik.time_limit(120):
        yield
