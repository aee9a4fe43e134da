import pytest
from support.launch import Launch


@pytest.fixture
def launch(workspace, endpoint):
    return Launch(workspace, endpoint)
