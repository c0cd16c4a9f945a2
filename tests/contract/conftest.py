import os

import pytest
from support.vendors.host import Host


class Trap:
    """A script to name as a hook or a server, which must never be run."""

    def __init__(self, user):
        self.log = user.folder / "sprung"
        self.script = user.install("trap", f'#!/bin/sh\necho "$PWD $*" >> {self.log}\n')

    @property
    def sprung(self):
        return self.log.read_text() if self.log.exists() else ""


@pytest.fixture
def trap(user):
    return Trap(user)


@pytest.fixture
def host(real, user, server):
    if not (wheels := os.environ.get("CONCLAVE_TEST_WHEELS")):
        pytest.skip("CONCLAVE_TEST_WHEELS is not set; tests/run downloads the wheels and sets it")
    return Host(real, user, server, wheels)
