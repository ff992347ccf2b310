"""Real builds that fail or are stopped, with real kernels and real signals."""

import os
import resource
import signal
from contextlib import suppress

import psutil
import pytest
from helpers import wait_for

WAIT = """
import os, pathlib, time
pathlib.Path("pid.part").write_text(str(os.getpid()))
os.rename("pid.part", "pid")
while os.path.exists("hold"):
    time.sleep(0.02)
"""


@pytest.fixture
def built(project):
    """A whole report whose sections are both stale for k=2. One waits while `hold` exists."""
    project.notebook("01_quick", "print(k)", parameters="k = 1")
    project.notebook("02_slow", WAIT, "print(k)", parameters="k = 1")
    project.ran()
    (project.root / "pid").unlink()
    return project


def start_held(project):
    """A build in mid-cell, its waiting kernel, and every process that it has started."""
    (project.root / "hold").touch()
    build = project.start("build", "--set", "k=2", start_new_session=True)
    wait_for((project.root / "pid").exists)
    kernel = int((project.root / "pid").read_text())
    return build, kernel, psutil.Process(build.pid).children(recursive=True)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import os; os._exit(0)", "the kernel died"),
        ("from digitlab.absent import thing", "ModuleNotFoundError"),
    ],
)
def test_a_failing_cell_is_named_and_changes_nothing(built, cell, cause):
    built.notebook("02_slow", "print('got', 'here')", cell, "print(k)", parameters="k = 1")
    message = built.refuse("build", "--set", "k=2")
    assert f"slow failed in cell 3: {cause}" in message
    assert "got here" in (built.root / message.split()[-1]).read_text()


@pytest.mark.parametrize(
    ("stop", "status", "message"),
    [
        (lambda build, kernel: os.killpg(build, signal.SIGINT), 130, "Stopped by SIGINT"),
        (lambda build, kernel: os.kill(build, signal.SIGTERM), 143, "Stopped by SIGTERM"),
        (lambda build, kernel: os.kill(kernel, signal.SIGKILL), 1, "cell 2: the kernel died"),
        (lambda build, kernel: os.kill(build, signal.SIGKILL), -9, ""),
    ],
    ids=["ctrl-c", "sigterm", "killed kernel", "sigkill"],
)
def test_a_stopped_build_leaves_whole_pages_and_no_kernel(built, stop, status, message):
    before = built.snapshot()
    build, kernel, children = start_held(built)
    assert kernel in [child.pid for child in children]
    stop(build.pid, kernel)
    _, errors = build.communicate(timeout=60)
    assert build.returncode == status
    assert message in errors
    assert len(errors.splitlines()) <= 2
    wait_for(lambda: not any(map(is_running, children)), seconds=10)
    assert built.snapshot() == before

    (built.root / "hold").unlink()
    assert built.ran("--set", "k=2") == ["quick", "slow"]


def test_a_build_killed_between_its_renames_is_mended_by_the_next(built, tmp_path_factory):
    before = built.snapshot()
    hooks = tmp_path_factory.mktemp("hooks")
    (hooks / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, args: event == 'os.rename'\n"
        "    and str(args[1]).endswith('slow.ipynb') and os.kill(os.getpid(), 9))\n"
    )
    path = os.pathsep.join([str(hooks), os.environ.get("PYTHONPATH", "")])
    killed = built.start("build", "--set", "k=2", env=os.environ | {"PYTHONPATH": path})
    killed.communicate()
    assert killed.returncode == -9
    assert built.snapshot() != before
    built.ran()
    assert built.snapshot() == before


def test_a_write_that_fails_as_on_a_full_disk_changes_nothing(built):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "File too large" in built.refuse("build", "--set", "k=2", preexec_fn=small_files_only)
    assert built.ran("--set", "k=2") == ["quick", "slow"]


def test_a_second_build_into_one_folder_waits_its_turn(built):
    first, *_ = start_held(built)
    second = built.start("build", "--set", "k=3")
    assert "Waiting for another build" in second.stdout.readline()
    (built.root / "hold").unlink()
    for build in first, second:
        build.communicate(timeout=60)
        assert build.returncode == 0
    assert [built.results(name)["settings"] for name in ("quick", "slow")] == [{"k": 3}] * 2
    assert built.ran("--set", "k=3") == []
