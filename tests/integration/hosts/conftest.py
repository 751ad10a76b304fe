"""The harness on other hosts than this one, each made of real programs in namespaces of its own."""

import pytest

from tests.integration.hosts.machines import open_folder, skip_unless_machines_can_be_made


@pytest.fixture
def home():
    """The folder of the user who runs the harness."""
    skip_unless_machines_can_be_made()
    with open_folder() as folder:
        yield folder
