"""The pytest side: fixtures for real programs and the model server, and `--no-skips`."""

import pytest

from support.model_server import ModelServer
from support.vendors import offline, programs


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def real(user):
    """`real("codex")` puts the real program on the user's PATH and returns it, or skips."""
    if not offline.only_loopback():
        pytest.skip("real programs run only with loopback as the whole network, as in tests/run")

    def provide(name):
        try:
            found = programs.executables(name)
        except programs.Unavailable as error:
            pytest.skip(str(error))
        for link, target in found.items():
            if not (user.bin / link).exists():
                (user.bin / link).symlink_to(target)
        return str(user.bin / name)

    return provide


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return forbid_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return forbid_skip((yield), collector.config)


def forbid_skip(report, config):
    if report.skipped and config.getoption("no_skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[2]} (--no-skips)"
    return report
