"""Work on several cores gives what work on one would."""

import gc
import time
import weakref

import pytest

import exactreg
from exactreg.engine import threads


@pytest.fixture(params=[2, 5])
def cores(request, monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: request.param)
    return request.param


def test_each_item_is_worked_once_and_few_are_read_ahead(cores):
    drawn, worked = [], []

    def square(k):
        time.sleep(k % 3 / 1000)
        worked.append(k)
        return k * k

    for k, result in enumerate(threads.on_all_cores(square, (drawn.append(k) or k for k in range(40)))):
        assert result == k * k
        assert len(drawn) <= k + 2 * cores
    assert sorted(worked) == list(range(40))


def test_the_earliest_fault_is_raised_although_a_later_one_is_found_sooner(cores):
    def fail(k):
        time.sleep(0.05 if k == 0 else 0)
        raise ValueError(k)

    with pytest.raises(ValueError, match=r"^0$"):
        list(threads.on_all_cores(fail, range(20)))


def test_a_model_frees_its_rows_without_the_garbage_collector():
    model = exactreg.fit_xy([1, 2, 3, 5], [2, 4, 7, 9])
    assert float(list(model.p.values())[1]) < 0.05
    sample = weakref.ref(model.evaluator.sample)
    gc.disable()
    try:
        del model
        assert sample() is None
    finally:
        gc.enable()
