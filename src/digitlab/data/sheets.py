"""Pictures that may each hold many characters: from a row a picture to a row a character."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from digitlab.data.contents import Contents
from digitlab.data.decode.grey import Grey
from digitlab.data.decode.pictures import Pictures, data_url
from digitlab.data.recipe import Recipe, unprepared
from digitlab.errors import DigitlabError, SettingError
from digitlab.handwriting.character import MAX_MARKS, Character, TooManyMarks
from digitlab.phrases import count

SHEET_SIDE = 2048  # a larger sheet is first reduced to this: on A4, a pen's line is then 3 pixels
BLUE, ORANGE = "#0072b2", "#d55e00"


def cut_up(contents: Contents, recipe: Recipe, as_one: bool = False) -> Contents:
    """A blank picture keeps a row. With `as_one`, all the writing on a picture is one character."""
    pictures = pictures_of(contents)
    is_plain = np.isin(contents.rows, unprepared(contents, recipe).rows)
    work = partial(_characters_on, side=recipe.side, box=recipe.box, as_one=as_one)
    on_paper = iter(pictures[np.flatnonzero(~is_plain)].each(work, SHEET_SIDE))
    characters, positions = list[Character | None](), list[int]()
    for i, plain in enumerate(is_plain):
        found = _as_it_is(pictures.small[i]) if plain else next(on_paper)
        if found is None:
            raise DigitlabError(
                f"{contents.place(i)}: it has more than {MAX_MARKS:,} separate marks, which is "
                "past the limit for a sheet. Crop it to the writing, or photograph it in parts."
            )
        characters += found or [None]
        positions += [i] * (len(found) or 1)
    repeated = contents.select(np.array(positions))
    rows = repeated.rows
    return replace(
        repeated,
        chosen=None,
        parts=None if contents.parts is None else contents.parts[rows],
        files=[(contents.files or [])[row] for row in rows],
        characters=characters,
        sheets=np.array(positions),
    )


def pictures_of(contents: Contents) -> Pictures:
    if not isinstance(contents.images, Pictures) or contents.files is None:
        raise SettingError(
            "prepare", f"prepare: sheets needs picture files, but {contents.path} has none."
        )
    return contents.images


def _as_it_is(tile: Grey | None) -> list[Character]:
    return [Character(tile.pixels, 1, (0, 0, *tile.size))] if tile and np.ptp(tile.pixels) else []


def _characters_on(grey: Grey, side: int, box: int, as_one: bool) -> list[Character] | None:
    """With their places in the picture at its full size. None if it has too many marks."""
    from digitlab.handwriting.preparation import cut  # only this needs SciPy

    try:
        found = cut(grey.pixels, side, box, as_one)
    except TooManyMarks:
        return None  # for the caller to refuse, as it knows the picture's name
    scale = max(grey.size) / max(grey.pixels.shape)
    characters = []
    for character in found:
        left, top, width, height = (int(scale * value) for value in character.box)
        characters.append(replace(character, box=(left, top, width, height)))
    return characters


def as_examples(contents: Contents) -> Contents:
    """For `prepare: sheets`. Each character has its sheet's label, and is named by its place."""
    cut = cut_up(contents, Recipe(contents.kind, prepare=True))
    names, blank = list(cut.files or []), []
    for row, character in enumerate(cut.characters or []):
        if character is None:
            blank.append(row)
        else:
            names[row] += ", line {}, at {},{}".format(character.line, *character.box[:2])
    n_sheets, left_out = len(contents) - len(blank), list(cut.left_out)
    if blank:
        more = f" and {len(blank) - 1:,} more" * (len(blank) > 1)
        left_out.append(f"{names[blank[0]]}{more}, with no writing")
    form = f"{cut.form}, cut from {count(n_sheets, 'sheet')}"
    written = np.delete(np.arange(len(cut)), blank)
    return replace(cut.take(written), files=names, form=form, left_out=left_out)


def first_sheet(contents: Contents) -> dict[str, Any]:
    """For the summary: how the sheet of the first image was cut."""
    if contents.sheets is None or contents.characters is None:
        return {}
    rows = np.flatnonzero(contents.sheets == contents.sheets[contents.rows[0]]).tolist()
    characters = [character for row in rows if (character := contents.characters[row])]
    picture = with_boxes(pictures_of(contents).grey(0, 900), characters, [""] * len(characters))
    name = contents.place(0).rpartition(", line ")[0]
    return {"name": name, "n_characters": len(characters), "picture": data_url(picture)}


def with_boxes(grey: Grey, characters: Sequence[Character], answers: Sequence[str]) -> Image.Image:
    """The picture, with a box round each character and its answer above. A doubt starts with ?."""
    picture = Image.fromarray(grey.pixels).convert("RGB")
    if (times := 400 // max(picture.size)) > 1:
        picture = picture.resize((times * picture.width, times * picture.height))
    scale, draw = max(picture.size) / max(grey.size), ImageDraw.Draw(picture)
    pen = 1 + max(picture.size) // 700
    for character, answer in zip(characters, answers, strict=True):
        left, top, width, height = (scale * value for value in character.box)
        colour = ORANGE if answer.startswith("?") else BLUE
        corners = left - 2 * pen, top - 2 * pen, left + width + 2 * pen, top + height + 2 * pen
        draw.rectangle(corners, outline=colour, width=pen)
        size = int(np.clip(0.55 * height, 12 * pen, 48))
        at = max(corners[0], 0), max(corners[1] - 1.1 * size, 0)
        font = ImageFont.load_default(size)
        draw.text(at, answer, colour, font, stroke_width=2, stroke_fill="white")
    return picture
