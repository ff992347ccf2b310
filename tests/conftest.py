"""Builds that several tests read. Each is made in a folder of its own, never from `params/`."""

import pytest
from helpers import Project
from hypothesis import settings
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from digitlab import load_images

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

HOSTILE_FILE = "<img src=x onerror=alert(1)> & *x* $y$ {z}'.csv"
HOSTILE_NAMES = [
    "</script><b>x",
    "=1+1",
    "*a* $b$",
    "[c](d)",
    '"q"',
    "&amp;",
    "猫",
    "`e`",
    "\\",
    "_f_",
]


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """On a busy machine, threads that wait for each other make small fits very slow."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def mnist():
    return load_images()


@pytest.fixture(scope="session")
def default_report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("default"))
    project.succeed("build")
    return project


@pytest.fixture(scope="session")
def deskewed_report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("deskewed"))
    sections = "multiclass_logistic", "pairwise_logistic", "pooled_glm"
    project.succeed("build", *sections, "--set", "split=official", "--set", "deskew=true")
    return project


@pytest.fixture(scope="session")
def hostile_report(tmp_path_factory):
    """scikit-learn's 8×8 digits, under names that would break a page that took them for markup."""
    project = Project(tmp_path_factory.mktemp("hostile"))
    path = tmp_path_factory.mktemp("private-folder") / HOSTILE_FILE
    load_digits(as_frame=True).frame.to_csv(path, index=False)
    project.configure(dataset=str(path), class_names=HOSTILE_NAMES, k=0)
    project.succeed("build")
    return project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def small_project(project):
    """The real notebooks on 300 images of 8×8, in the classes 3, 5 and 8."""
    frame = load_digits(as_frame=True).frame
    frame[frame.target.isin([3, 5, 8])][:300].to_csv(project.root / "small.csv", index=False)
    project.configure(dataset="small.csv", long_run_epochs=2)
    return project
