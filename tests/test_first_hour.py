"""The manual's first hour, command by command, with the figures that it promises."""

import os
import re
import shlex
import shutil
import subprocess

from helpers import ROOT, Project


def digitlab_arguments(command):
    """Those that the command comes to, whether it is make's or digitlab's."""
    words = shlex.split(command)
    if words[0] != "make":
        return words[1:]
    environment = {key: value for key, value in os.environ.items() if "MAKE" not in key}
    recipe = subprocess.check_output([*words, "-ns"], cwd=ROOT, env=environment, text=True)
    return shlex.split(recipe.splitlines()[-1])[3:]


def test_the_first_hour(default_report, tmp_path):
    manual = (ROOT / "docs/first-hour.md").read_text("utf-8")
    project = Project(shutil.copytree(default_report.root, tmp_path / "checkout"))
    shutil.copytree(ROOT / "docs", project.root / "docs")
    outputs, results = [], []
    for language, block in re.findall(r"(?s)```(sh|python)\n(.*?)\n```", manual):
        if language == "python":
            usual = "model = LeastSquaresClassifier(min_lit_images=min_lit_images)"
            project.edit("binary_ols", usual, block)
        elif block.startswith("cp "):
            subprocess.run(shlex.split(block), cwd=project.root, check=True)
        else:
            status, output, errors = project.run(*digitlab_arguments(block))
            assert (status, errors) == (int("compare" in block), "")
            outputs.append(output)
            results.append(project.results("binary_ols"))

    assert [output.count(" ran in ") for output in outputs[:4]] == [0, 3, 0, 1]
    three, seven, _, ridge, *_ = results
    assert f"right on {three['test_accuracy']:.1%} of" in manual
    assert f"an accuracy of {seven['test_accuracy']:.1%}" in manual
    before, after = (f"{fit['argmax_test_accuracy']:.2%}" for fit in (three, ridge))
    assert f"from {before} to {after}" in manual
    assert re.search(rf"{before}.*{after}.*B is better", outputs[4])
    assert (project.root / "comparison.html").is_file()
    assert outputs[5].startswith(re.search(r"(?s)```text\n(.*?)```", manual)[1])
    assert len(list(project.root.glob("checked/*.jpg"))) == 1
