import pytest


@pytest.fixture
def sketch_on_any_processor(monkeypatch):
    monkeypatch.setattr("vmfbias.cluster.points._PAIRS", True)
