import pytest
from helpers import ROOT

from digitlab.errors import DigitlabError
from digitlab.runner.params import Params
from digitlab.runner.project import find_sections
from digitlab.settings import Settings


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    """The settings that each section receives, given params files by name and `--set`s."""
    monkeypatch.chdir(tmp_path)

    def choose(*assignments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.yaml").write_bytes(
                text.encode() if isinstance(text, str) else text
            )
        params = Params(tmp_path, sections := find_sections(), assignments)
        return {section.name: params.choose(section).values for section in sections}

    return choose


@pytest.mark.parametrize(
    "text",
    [
        "k: 8\nalpha: 1e-3",
        "\ufeff---\r\nk: '8'  # eight\r\nalpha: .001\r\n",
        "k: 8.0\nalpha: 1E-3\n".encode("utf-16"),
    ],
)
def test_values_mean_what_a_person_means(chosen, text):
    values = chosen(common=text)["backward_selection"]
    assert (values["k"], values["alpha"]) == (8, 0.001)


def test_precedence_and_that_a_section_gets_only_its_keys(chosen):
    values = chosen(
        "seed=3", common="k: 1\nseed: 1", diagnostics="k: 2\nseed: 2", pooled_glm="# none"
    )
    assert [(values[s]["k"], values[s]["seed"]) for s in ("binary_ols", "diagnostics")] == [
        (1, 3),
        (2, 3),
    ]
    assert [name for name in values if "k" in values[name]] == list(values)[:3]
    assert "seed" not in values["pooled_glm"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alpah: 0.1", "line 1: unknown setting 'alpah'. Did you mean 'alpha'?"),
        ("K: 7", "Did you mean 'k'?"),
        ("k: 1\nseed: 0\nk: 2", "line 3: k is set twice"),
        ("seed: three", "line 1: seed must be a whole number"),
        ("seed: 3.5", "seed must be a whole number"),
        ("seed: true", "seed must be a whole number"),
        ("k: [1, 2]", "k must be a class's label or name"),
        ("k:", "not empty"),
        ("seed: 0\nalpha: 5", "line 2: alpha must be a number between 0 and 1"),
        ("alpha: nan", "alpha must be"),
        ("alpha: 0,05", "alpha must be"),
        ("C: 0", "C must be a number from 1e-6"),
        ("seed: -1", "seed must be"),
        ("split: Random", "split must be random or official"),
        ("class_names: [a, a]", "different names"),
        ("pixel_range: 255", "such as 0..255"),
        ("k:3", "a space after the colon"),
        ("k:3\nseed: 0", "line 1: "),
        ("seed: 0\nk:3\nC: 1", "line 2: broken YAML at 'k:3'"),
        ("k: [3", "broken YAML"),
        ("seed: 0\n\tk: 3", "line 2: broken YAML"),
        (b"k: 3 # \xe9\n", "Save it as UTF-8"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(chosen, text, message):
    with pytest.raises(DigitlabError, match=r"\A\S+common\.yaml[^\n]*\Z") as caught:
        chosen(common=text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("assignments", "files", "message"),
    [
        (["k"], {}, "write KEY=VALUE"),
        (["k=1", "k=2"], {}, "set twice"),
        (["seed=1"], {"common": "seed: x"}, "seed must be"),
        ([], {"comon": "k: 1"}, "Did you mean 'common.yaml'"),
        ([], {"pooled_glm": "k: 1"}, "pooled_glm does not use k"),
    ],
)
def test_no_setting_is_silently_ignored(chosen, assignments, files, message):
    with pytest.raises(DigitlabError, match=message):
        chosen(*assignments, **files)


def test_the_notebooks_default_to_the_documented_settings(chosen):
    defaults, manual = Settings().model_dump(), (ROOT / "docs/settings.md").read_text("utf-8")
    by_section = chosen()
    assert by_section["stroke_features"].pop("deskew")
    received = by_section.values()
    assert all(values.items() <= defaults.items() for values in received)
    assert set().union(*received) == set(defaults)
    assert [key for key in defaults if f"| `{key}` |" not in manual] == []
