"""The reference is the docstrings, and their examples run."""

import doctest
import inspect
import re
import shutil

import matplotlib.pyplot as plt
import pytest
import reference

import digitlab


def test_it_is_up_to_date_and_has_every_name():
    assert reference.PATH.read_text("utf-8") == reference.text(), "run `make reference`"
    assert set(digitlab.__all__) <= reference.PUBLIC.keys()


@pytest.fixture(scope="module")
def start():
    exec(reference.START, names := {})
    return names


@pytest.mark.parametrize("name", reference.PUBLIC)
def test_every_parameter_is_explained_and_the_example_runs(
    name, start, project, request, monkeypatch
):
    thing = reference.PUBLIC[name]
    _, sections = reference.sections_of(thing)
    if name != "Images":  # which users do not make themselves
        headings = re.findall(r"(?m)^\S[^:\n]*", sections["Parameters"])
        explained = re.findall(r"\w+", " ".join(headings))
        assert sorted(explained) == sorted(inspect.signature(thing).parameters)

    if "reports" in sections["Examples"] or name == "label_images":
        shutil.copytree(request.getfixturevalue("default_report").reports, project.reports)
    monkeypatch.chdir(project.root)
    monkeypatch.setattr("digitlab.page.output.publish_display_data", lambda *_: None)
    example = doctest.DocTestParser().get_doctest(sections["Examples"], start, name, None, None)
    with plt.rc_context():
        failed, tried = doctest.DocTestRunner().run(example)
    plt.close("all")
    assert (failed, tried > 0) == (0, True)
