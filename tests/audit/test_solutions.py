import nbformat
import pytest
from helpers import SECTIONS, solutions_of


@pytest.mark.parametrize("section", SECTIONS)
def test_each_solution_runs_and_prints_its_numbers(audited, section):
    """The audited build ends with them, and would have failed on an error."""
    solutions = solutions_of(section)
    cells = nbformat.read(audited.reports / f"notebooks/{section}.ipynb", 4).cells
    assert len(solutions) in (2, 3)
    for cell, code in zip(cells[-len(solutions) :], solutions, strict=True):
        assert cell.source == code
        printed = cell.outputs[0].text
        assert "." in printed
        assert "nan" not in printed.lower()
