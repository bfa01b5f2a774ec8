import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import vmfbias as vb
from vmfbias._threads import one_thread
from vmfbias.auditing.study import Study
from vmfbias.auditing.trial import Trial

ROWS = vb.sample_uniform(2500, 24, rng=0)
TEXT = sparse.random_array((2500, 400), density=0.03, rng=np.random.default_rng(0), format="csr")


def study(X, threads, noise=None):
    with one_thread():
        templates = vb.sample_uniform(4, X.shape[1], rng=1)
        return Study(X, templates, 19, 2, noise=noise, max_iter=5, threads=threads)


@pytest.mark.parametrize(
    ("X", "noise"), [(ROWS, None), (TEXT, None), (ROWS, vb.sample_uniform(3000, 24, rng=3))]
)
def test_fitting_nulls_side_by_side_changes_no_digit(X, noise):
    alone, shared = study(X, 1, noise), study(X, 3, noise)
    assert (alone.noise.lanes, shared.noise.lanes, shared.cloud.lanes) == (1, 3, 3)
    np.testing.assert_equal(shared.noise.all(), alone.noise.all())
    np.testing.assert_equal(shared.cloud.all(), alone.cloud.all())
    assert shared.conclude() == alone.conclude()


def test_the_readers_noise_is_drawn_on_the_readers_thread():
    callers = set()

    def noise(n, rng):
        callers.add(threading.current_thread())
        return rng.standard_normal((n, 24))

    study(ROWS, 3, noise).noise.all()
    assert callers == {threading.current_thread()}


def test_a_failed_fit_is_raised_and_the_rest_are_dropped():
    class Broken:
        name, templates, draws = "broken", ROWS[:4], 0

        def draw(self, rng):
            self.draws += 1
            if self.draws == 3:
                raise MemoryError
            return ROWS

    null, recipe = Broken(), replace(study(ROWS, 2).recipe, max_iter=300)
    with pytest.raises(MemoryError):
        Trial(null, recipe, np.arange(2000), None).all()
    assert null.draws < 2000
