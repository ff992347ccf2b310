"""Builds that several tests read. Each is made in a folder of its own, never from `params/`."""

import os
from contextlib import ExitStack

import matplotlib
import own_notebooks
import pandas as pd
import pytest
from filelock import FileLock
from helpers import ROOT, N, Project, browser_path
from hypothesis import settings
from numpy.testing import assert_array_equal
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from digitlab import load_images
from digitlab.runner.kernels import Kernels
from digitlab.runner.project import find_sections

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# An ordinary Firefox, over WebDriver BiDi. As for its users, each local file is a site of its own.
# Playwright 1.65.3 and 1.66 send emulation.setMediaFeaturesOverride, which Firefox 157 refuses.
LAUNCH = {
    "chromium": {},
    "firefox": {
        "channel": "moz-firefox",
        "firefox_user_prefs": {
            "security.fileuri.strict_origin_policy": True,
            "browser.download.alwaysOpenPanel": False,  # which would take the focus
        },
    },
}

# Firefox may lay out an equation of which it has read only half, and then logs this error.
# So the parts of equations are counted on the finished page instead, in both browsers.
HALF_READ_EQUATION = "Incorrect number of children"
BROKEN_EQUATION = (
    ":is(mfrac, mroot, msub, msup, munder, mover):not(:has(> :nth-child(2):last-child)), "
    ":is(msubsup, munderover):not(:has(> :nth-child(3):last-child))"
)

HOSTILE_FILE = "<img src=x onerror=alert(1)> & *x* $y$ {z}'.csv"
HOSTILE_NAMES = [
    "</script><b>x",
    "=1+1",
    "*a* $b$",
    "[c](d)",
    "Mean",
    '"q" &amp;',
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


@pytest.fixture(scope="session", autouse=True)
def caches(shared_folder):
    """Hundreds of commands start, and none should list the fonts or compile the package again."""
    os.environ.setdefault("MPLCONFIGDIR", matplotlib.get_cachedir())
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["XDG_CACHE_HOME"] = str(shared_folder / "cache")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """One for all of pytest's workers."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def built_once(shared_folder):
    def build(name, *arguments, **settings):
        with FileLock(shared_folder / f"{name}.lock"):
            project = Project(shared_folder / name, isolated=name == "default")
            if not (project.reports / "index.html").exists():
                project.configure(**settings)
                project.succeed("build", *arguments)
        return project

    return build


@pytest.fixture(scope="session")
def default_report(built_once):
    return built_once("default")


@pytest.fixture(scope="session")
def strokes_file(default_report):
    return default_report.reports / "models/strokes.npz"


@pytest.fixture(scope="session")
def deskewed_report(built_once):
    sections = "multiclass_logistic", "pairwise_logistic", "pooled_glm", "stroke_features"
    return built_once("deskewed", *sections, split="official", deskew=True)


@pytest.fixture(scope="session")
def hostile_report(built_once, tmp_path_factory):
    """scikit-learn's 8×8 digits, under names that would break a page that took them for markup."""
    path = tmp_path_factory.mktemp("private-folder") / HOSTILE_FILE
    load_digits(as_frame=True).frame.to_csv(path, index=False)
    return built_once("hostile", dataset=str(path), class_names=HOSTILE_NAMES, k=0, splits=3)


@pytest.fixture(scope="session")
def own_report(shared_folder):
    """A user's two notebooks. One uses `k`, and is built for each of three long-named classes."""
    with FileLock(shared_folder / "own.lock"):
        project = Project(shared_folder / "own")
        if not (project.reports / "index.html").exists():
            own_notebooks.write(project)
            project.succeed("build")
            project.succeed("build", "--every-digit")
    return project


@pytest.fixture(scope="session", autouse=True)
def fork_server(caches):
    """It outlives each build, as under `watch`, so it must start with every section's libraries."""
    modules = {module for section in find_sections(ROOT) for module in section.modules}
    Kernels(modules, ROOT).close()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def small_project(project):
    """The real notebooks on 300 images of 8×8, in the classes 3, 5 and 8."""
    frame = load_digits(as_frame=True).frame
    frame[frame.target.isin([3, 5, 8])][:300].to_csv(project.root / "small.csv", index=False)
    project.configure(dataset="small.csv", long_run_epochs=2, splits=2, n_components=10)
    return project


@pytest.fixture(scope="module")
def engine():
    """A module whose tests are to run in Firefox too gives this fixture both names."""
    return "chromium"


@pytest.fixture(scope="module")
def downloads(tmp_path_factory, engine):
    return tmp_path_factory.mktemp(f"{engine}-downloads")


@pytest.fixture(scope="module")
def browser(engine, downloads):
    path = browser_path(engine)
    with sync_playwright() as playwright:
        launch = getattr(playwright, engine).launch
        yield launch(executable_path=path, downloads_path=downloads, **LAUNCH[engine])


@pytest.fixture(scope="module")
def tab(browser):
    """Opening one takes longer than most tests, so they share it."""
    return browser.new_page()


@pytest.fixture
def visit(browser, tab):
    """Opens a page. The test fails if one makes a request, logs an error or opens a dialog."""
    faults = []

    def is_own(request):
        is_page = request.is_navigation_request() and request.url.startswith("file:")
        return is_page or request.url.startswith(("data:", "blob:"))

    listeners = {
        "request": lambda request: is_own(request) or faults.append(request.url),
        "console": lambda message: message.type != "error" or faults.append(message.text),
        "pageerror": lambda error: HALF_READ_EQUATION in error.message or faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog), dialog.dismiss()),
    }
    with ExitStack() as cleanup:

        def heard(page):
            for event, listener in listeners.items():
                page.on(event, listener)
                cleanup.callback(page.remove_listener, event, listener)
            return page

        def open_page(project, name, width=1280, height=900, **options):
            page = heard(cleanup.enter_context(browser.new_page(**options))) if options else tab
            page.goto("about:blank")  # or the browser may keep its place on the page
            page.set_viewport_size({"width": width, "height": height})
            page.goto((project.reports / f"{name}.html").resolve(strict=True).as_uri())
            assert page.locator(BROKEN_EQUATION).count() == 0
            return page

        heard(tab)
        yield open_page
    assert faults == []


@pytest.fixture
def frame(mnist):
    frame = pd.DataFrame(mnist.X.stored[:N], columns=[f"pixel{i}" for i in range(784)])
    frame.insert(0, "label", mnist.y[:N])
    return frame


@pytest.fixture
def is_clean(mnist):
    def check(data):
        assert_array_equal(data.X.stored, mnist.X.stored[:N], strict=True)
        assert_array_equal(data.y, mnist.y[:N])
        assert data.X.scale == 255

    return check
