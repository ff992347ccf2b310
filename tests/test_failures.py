"""Real builds that fail or are stopped, with real kernels and real signals."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from helpers import Project, wait_for
from PIL import Image

from digitlab.runner.folder import Folder

WAIT = """
import os, pathlib, time
pathlib.Path("pid.part").write_text(str(os.getpid()))
os.rename("pid.part", "pid")
while os.path.exists("hold"):
    time.sleep(0.02)
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    project.notebook("01_quick", "print(k)", parameters="k = 1")
    project.notebook("02_slow", WAIT, "print(k)", parameters="k = 1")
    project.ran()
    (project.root / "pid").unlink()
    return project


@pytest.fixture
def built(original, project):
    """A whole report whose sections are both stale for k=2. One waits while `hold` exists."""
    shutil.copytree(original.root, project.root, dirs_exist_ok=True)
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
        ("get_ipython().set_custom_exc((KeyError,), lambda *a, **o: None); {}[1]", "KeyError: 1"),
        (
            "raise type('Stop', (Exception,), {'_render_traceback_': lambda e: None})('x')",
            "Stop: x",
        ),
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
    assert "slow" in built.ran("--set", "k=2")
    assert built.results("quick")["settings"] == {"k": 2}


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
    built.ran("--set", "k=2")
    assert built.results("quick")["settings"] == {"k": 2}


@pytest.fixture
def open_in_excel(monkeypatch):
    """Windows will neither move, replace nor delete a file that is open."""
    held = set()

    def refusing(call):
        def refuse(*paths, **options):
            if held & {os.path.basename(path) for path in paths}:  # noqa: PTH119
                raise PermissionError(
                    13, "Access is denied", *map(str, paths[:1]), None, *paths[1:]
                )
            return call(*paths, **options)

        return refuse

    for name in "replace", "rename", "unlink":
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    return held


@pytest.mark.parametrize("removed", [False, True])
def test_a_file_that_is_open_is_named_and_the_report_stays_whole(built, open_in_excel, removed):
    (built.reports / "results/quick.json").write_text("edited")
    if removed:
        (built.root / "notebooks/02_slow.ipynb").unlink()
    open_in_excel.add("slow.json")
    assert built.refuse("build", "--set", "k=2").startswith("Error: reports/results/slow.json: ")
    open_in_excel.clear()
    built.ran("--set", "k=2")
    assert built.results("quick")["settings"] == {"k": 2}
    assert built.snapshot()["results/quick.edited-1.json"] == b"edited"


def test_predict_names_a_file_that_is_open(small_project, open_in_excel):
    small_project.ran("multiclass_logistic")
    small_project.succeed("predict", "small.csv")
    files = {path: path.read_bytes() for path in small_project.root.glob("*") if path.is_file()}
    open_in_excel.add("submission.csv")
    message = small_project.refuse("predict", "small.csv", "--probabilities")
    assert message.startswith("Error: submission.csv: ")
    assert {p: p.read_bytes() for p in small_project.root.glob("*") if p.is_file()} == files


def test_output_that_nobody_reads_changes_neither_the_work_nor_its_status(built, default_report):
    def status_after_head_has_ended(*arguments):
        with built.start(*arguments) as command:
            command.stdout.close()
            assert command.stderr.read() == ""
        return command.returncode

    assert status_after_head_has_ended("build", "--set", "k=2") == 0
    assert built.ran("--set", "k=2") == []
    assert status_after_head_has_ended("compare", "reports", "reports") == 0
    assert status_after_head_has_ended("compare", "reports", default_report.reports) == 1

    Image.new("L", (200, 200), 255).save(built.root / "blank.png")
    arguments = "blank.png", "--reports", default_report.reports, "--show", "shown"
    assert status_after_head_has_ended("predict", *arguments) == 0
    assert len(list(built.root.glob("shown/*"))) == 1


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


def test_cleaning_does_not_kill_a_build_that_waits_for_it(built):
    folder = Folder(built.reports, print)
    with folder.locked():
        waiting = built.start("build")
        assert "Waiting for another build" in waiting.stdout.readline()
        folder.clean()
    assert waiting.communicate(timeout=60)[1] == ""
    assert built.results("quick")["settings"] == {"k": 1}


def test_a_build_that_is_paused_has_no_time_limit_to_miss(built):
    """nbclient allows four seconds between a cell's reply and its last output."""
    late = "k = get_ipython().kernel\nsend = k._publish_status\n"
    late += (
        "def slow(*a, **o):\n    k._publish_status = send\n    time.sleep(5)\n    send(*a, **o)\n"
    )
    built.notebook("02_slow", WAIT + late + "k._publish_status = slow", "print('done')")
    build, *_ = start_held(built)
    for stop in signal.SIGSTOP, signal.SIGCONT:
        os.killpg(build.pid, stop)
    (built.root / "hold").unlink()
    assert build.communicate(timeout=60)[1] == ""
    assert "done" in built.text("slow")


def test_spawned_kernels_under_an_ascii_locale_give_the_same_bytes(small_project):
    """As on Windows and macOS, where kernels cannot fork and the locale need not be UTF-8."""
    sections = "binary_ols", "multiclass_logistic"
    small_project.configure(dataset="small.csv", class_names=["猫", "é", "×"])
    small_project.ran(*sections)
    expected = small_project.snapshot()
    script = (
        "from digitlab.runner import kernels; kernels.START_METHOD = 'spawn'\n"
        "from digitlab.cli import main; main()"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for command in ["clean"], ["build", *sections], ["predict", "small.csv"]:
        done = subprocess.run(
            [sys.executable, "-c", script, *command],
            cwd=small_project.root,
            env=ascii_only,
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b"")
    assert small_project.snapshot() == expected
