"""`make reference`: write docs/reference.md from the docstrings of the public names."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import digitlab
from digitlab import page, plots
from digitlab.data.images import Images
from digitlab.page import explorers, gallery, results, sentences, tables, words

PATH = Path(__file__).parents[1] / "docs/reference.md"
START = """\
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from digitlab import *
from digitlab import page, plots
from digitlab.page import explorers, gallery, results, tables, words

images = load_images("mnist", max_rows=4000)
train, test = images.split()
"""
INTRODUCTION = f"""# Reference

Every public name, from its docstring. In JupyterLab, `load_images?` shows the same. Later releases
keep these names working, so your copies of the notebooks keep running.

The examples start from this:

```python
{START}```
"""
# Those that the reference lists. The estimators also have scikit-learn's usual ones.
METHODS = """split split_in_order sample small_sample label at fit transform predict predict_proba
    decision_function scores summary leverage influence breusch_pagan backward_selection margins
    n_kept count_right p_values make_pairs"""


def of(module, *names):
    prefix = "" if module is digitlab else module.__name__.rpartition(".")[2] + "."
    return {prefix + name: getattr(module, name) for name in names or module.__all__}


PARTS = {
    "Images and saved models": of(digitlab, "load_images")
    | {"Images": Images}
    | of(digitlab, *(name for name in ("load_model", "label_images") if name in digitlab.__all__)),
    "Estimators": of(digitlab, *(n for n in digitlab.__all__ if n[0].isupper()), "scored"),
    "Writing a page": of(page)
    | of(results, "finish", "classifier")
    | of(words, "name")
    | of(tables, "accuracies", "confusion"),
    "Figures": of(plots) | of(gallery, "images", "examples", "weights") | of(explorers),
}
PUBLIC = {name: thing for part in PARTS.values() for name, thing in part.items()}


def call(name, thing):
    """As it is typed, without annotations."""
    parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
    plain = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    return f"`{name}{'' if thing is Images else plain}`".replace("'", '"')


def sections_of(thing):
    """The text, and then each of numpydoc's sections by its heading."""
    text, *rest = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(thing))
    return text, dict(zip(rest[::2], rest[1::2], strict=True))


def entry(name, thing):
    text, sections = sections_of(thing)
    blocks = [f"### {call(name, thing)}", text]
    for heading in "Parameters", "Attributes":
        lines = [f"| {heading[:-1]} | Meaning |", "|---|---|"]
        for names, meaning in re.findall(r"(?m)^(\S.*)((?:\n .*)+)", sections.get(heading, "")):
            names = re.sub(r"(\w+)", r"`\1`", names.partition(" :")[0])
            lines.append(f"| {names} | {' '.join(meaning.split())} |")
        blocks += ["\n".join(lines)] * (heading in sections)
    if inspect.isclass(thing):
        own = {method: getattr(thing, method, None) for method in METHODS.split()}
        prefix = "Images." if thing is Images else ""
        listed = [line(prefix + method, f) for method, f in own.items() if is_documented(f)]
        blocks += ["\n".join(listed)] * bool(listed)
    return "\n\n".join([*blocks, f"```pycon\n{sections.get('Examples')}\n```"])


def is_documented(function):
    return function is not None and function.__doc__


def line(name, function):
    return f"- {call(name, function)}: {' '.join(function.__doc__.split())}"


def sentence_lines():
    for found in pkgutil.iter_modules(sentences.__path__):
        module = import_module(f"{sentences.__name__}.{found.name}")
        for name, function in vars(module).items():
            if getattr(function, "__module__", None) == module.__name__ and name[0] != "_":
                yield line(f"{found.name}.{name}", function)


def text():
    blocks = [INTRODUCTION.strip()]
    for heading, part in PARTS.items():
        blocks += [f"## {heading}", *(entry(name, thing) for name, thing in part.items())]
    blocks += [
        "## The sections’ sentences",
        "The folded cells of each notebook call these, from `digitlab.page.sentences`. Each takes\n"
        "numbers and returns Markdown. You need none of them for a notebook of your own.",
        "\n".join(sentence_lines()),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PATH.write_bytes(text().encode())
