"""What a notebook's Markdown says in Jupyter, it says on the page."""

import re
from xml.etree import ElementTree

import pytest
from markupsafe import Markup
from nbformat.v4 import new_markdown_cell

from digitlab.errors import DigitlabError
from digitlab.site.prose import to_html


def seen(markdown):
    """The text, with each equation's own between ⟦ and ⟧."""

    def equation(match):
        return f"⟦{''.join(''.join(ElementTree.fromstring(match[0]).itertext()).split())}⟧"

    return Markup(re.sub(r"(?s)<math.*?</math>", equation, to_html(markdown))).striptags()


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        (
            "So $M = \\begin{bmatrix}\na & b \\\\\n- c & d\n\\end{bmatrix}$ is.",
            "So ⟦M=[ab−cd]⟧ is.",
        ),
        ("So $M =\n\\begin{bmatrix} a \\end{bmatrix}\n$ is.", "So ⟦M=[a]⟧ is."),
        ("- $M = \\begin{bmatrix}\n  a\n  \\end{bmatrix}$", "⟦M=[a]⟧"),
        ("So $a\n+ b$ is.", "So ⟦a+b⟧ is."),
        ("- $2x$ and\n- $y$", "⟦2x⟧ and ⟦y⟧"),
        ("- $5\n- $10", "$5 $10"),
        ("| a | b |\n|---|---|\n| $|x|$ | c |", "a b ⟦|x|⟧ c"),
        ('<div title="$a$">$x^2$</div>', "⟦x2⟧"),
        ("a $ x^2 $ b", "a ⟦x2⟧ b"),
        (r"From \\$100 to \\$200, or \$3 to \$4", "From $100 to $200, or $3 to $4"),
        (r"\\(x\\) and \\[y\\]", "⟦x⟧ and ⟦y⟧"),
        (r"$$a = b \tag{3}$$", "⟦a=b(3)⟧"),
        (r"$$a = b \label{x}$$", "⟦a=b⟧"),
        (r"$$\sum_{\substack{i=j \\ k_{1}}} x$$", "⟦∑i=jk1x⟧"),
        (r"$$1 \text{ if $x_{i}$ is 5%}$$", "⟦1ifxiis5%⟧"),
        (r"a $1 \text{ if $x$}$ b $y$", "a ⟦1ifx⟧ b ⟦y⟧"),
        (r"$(\begin{smallmatrix} a \end{smallmatrix})$", "⟦(a)⟧"),
        (r"\begin{alignat*}{2} a &= b \end{alignat*}", "⟦a=b⟧"),
        ("$$\na\n\n- b\n$$", "⟦a−b⟧"),
        ("So $$a % remark\n- b$$ is.\n\n> $$\n> c\n> $$", "So ⟦a−b⟧ is. ⟦c⟧"),
        ("`$x$` and\n\n```\n$$y$$\n```", "$x$ and $$y$$"),
        ("`$$` opens, and\n\n`$$` closes", "$$ opens, and $$ closes"),
        ("#1 is no heading", "#1 is no heading"),
    ],
)
def test_what_is_maths(markdown, text):
    assert seen(markdown) == text


def test_a_bare_address_is_a_link():
    assert '<a href="https://example.test/a_b">' in to_html("See https://example.test/a_b.")


@pytest.mark.parametrize("text", [r"$\nosuch$", "$$\\frac{1}$$", "$$a\n\nb", r"\begin{align} a"])
def test_an_equation_that_does_not_render_is_an_error(text):
    with pytest.raises(DigitlabError, match="the equation"):
        to_html(text)


def test_a_bad_equation_fails_the_build(project):
    project.notebook("01_a", new_markdown_cell(r"$$\nosuch$$"))
    assert r"a: the equation “\nosuch” does not render" in project.refuse("build")


def test_every_heading_but_the_title_stays_in_the_text(project):
    cells = "```\n# comment\n```\n# Title\n## Early", "# Second\n## Within\n\nThird\n====="
    said = "from digitlab import page\npage.say('# Computed')"
    project.notebook("01_a", *map(new_markdown_cell, cells), said)
    project.ran()
    assert re.findall(r"<h(\d)[^>]*>(.*?)</h", project.page("a")) == [
        ("1", "Title"),
        ("2", "Early"),
        ("2", "Second"),
        ("3", "Within"),
        ("2", "Third"),
        ("2", "Computed"),
    ]
