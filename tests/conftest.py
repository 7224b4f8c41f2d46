import os
from pathlib import Path

import pytest

import clintemp


@pytest.fixture(scope="session")
def annotator():
    return clintemp.load()


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("CLINTEMP_CORPORA"):
        pytest.skip("CLINTEMP_CORPORA is not set")
    return Path(os.environ["CLINTEMP_CORPORA"])
