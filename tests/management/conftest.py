import pytest

from tests.management.support import Terminal


@pytest.fixture
def terminal(business, tmp_path):
    return Terminal(business, tmp_path / "workspace.yaml")


@pytest.fixture
def empty_terminal(new_business, tmp_path):
    """On a workspace that has had no apply."""
    return Terminal(new_business(), tmp_path / "workspace.yaml")
