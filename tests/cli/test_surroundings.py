import subprocess

import pytest
from support.user import CONCLAVE


def shell(user, line):
    argv = ["sh", "-c", line, CONCLAVE]
    return subprocess.run(argv, cwd=user.repo, env=user.env, capture_output=True, text=True)


def test_a_deleted_current_folder_is_bad_input(dev):
    done = shell(dev, 'mkdir gone; cd gone; rmdir ../gone; "$0" review')
    assert done.returncode == 2
    assert "folder has been deleted" in done.stderr


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_does_not_read_as_a_failed_gate(dev, closed):
    dev.advisor("a")
    assert shell(dev, f'"$0" review --fail-on high {closed}').returncode == 0
    assert dev.records()[0]["outcome"] == "clean"


def test_a_conflict_in_many_files_gets_a_short_message(dev):
    names = [f"module_{number:03}.py" for number in range(30)]
    dev.git("commit", "-qm", "Base")
    for branch in ("theirs", "ours"):
        dev.git("checkout", "-qb", branch, "main")
        dev.commit(dict.fromkeys(names, branch))
    dev.git("merge", "theirs", check=False)
    assert "module_009.py and 20 more." in dev.run("review").err


def test_an_empty_run_name_starts_no_new_conversation(dev):
    dev.advisor("a", "Yes.")
    assert dev.run("ask", "a", "And then?", "--resume", "").code == 2
