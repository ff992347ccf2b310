"""From a path and a saved model to a table of answers, for `digitlab predict` and for Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from digitlab.data.contents import Contents
from digitlab.data.inputs import content_digest
from digitlab.data.loading import contents_of
from digitlab.data.locate import locate
from digitlab.data.recipe import Recipe, carry_over
from digitlab.data.shape import shape, shrunk
from digitlab.data.sheets import cut_up
from digitlab.errors import DigitlabError, explained, unknown
from digitlab.handwriting.character import Character
from digitlab.models.pixels import Array, Pixels, row_blocks
from digitlab.predict.current import chosen_model
from digitlab.predict.saved import SavedModel, relative_leverage
from digitlab.settings import READING, Settings

SETTINGS = [key for key in READING if key not in ("class_names", "corrections")]


@dataclass(frozen=True)
class Answers:
    """The arrays have an entry for each row of `contents`."""

    contents: Contents
    recipe: Recipe
    guesses: Array
    is_blank: Array
    is_unfamiliar: Array
    probabilities: dict[str, Array]  # by their headings, if they were asked for

    @property
    def has_label(self) -> Array:
        """In a table or an array every image has, as Kaggle takes no empty answer."""
        return np.asarray(~(self.is_blank | self.is_unfamiliar) | (self.contents.files is None))

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"ImageId": range(1, len(self.guesses) + 1), "Label": self.guesses})
        if (characters := self.contents.characters) is not None:
            guesses = table.Label.convert_dtypes()  # whole numbers that may be missing
            table["Label"], table["File"] = guesses.where(self.has_label), self.contents.files
            places = [(c.line, *c.box) if c else (None,) * 5 for c in characters]
            headings = ["Line", "Left", "Top", "Width", "Height"]
            table[headings] = pd.DataFrame(places, dtype="Int64")
            table["Guess"] = guesses.mask(self.is_blank)
        for heading, column in self.probabilities.items():
            table[heading] = np.where(self.is_blank, np.nan, column)
        return table


def label_images(
    path: str | PathLike[str],
    model: Any = None,
    *,
    probabilities: bool = False,
    reports: str | PathLike[str] = "reports",
    **reading: Any,
) -> pd.DataFrame:
    """Label a photographed sheet, a folder of pictures or a file of images, as `predict` does.

    It returns a DataFrame of `ImageId` and `Label`. Picture files get a row for each character, in
    reading order, and `File`, `Line`, `Left`, `Top`, `Width`, `Height` and `Guess` too. Their
    `Label` is missing where the character is unlike the training images.

    Parameters
    ----------
    path : str or path
        A picture, a folder of pictures, or any file that `load_images` reads.
    model : classifier, str or path, optional
        A model from `load_model`, the path of its .npz file, or the name of one in `reports`, such
        as "strokes". By default, the most accurate there. Any classifier that you have fitted to
        the `X` of `load_images` will do too, if any deskewing is a step of its own pipeline.
    probabilities : bool, default False
        Add a column `P(<label>)` for each class.
    reports : str or path, default "reports"
        The report's folder.
    **reading
        Settings for reading data, such as `pixel_range="255..0"`.

    Examples
    --------
    >>> from PIL import Image, ImageDraw
    >>> from digitlab import label_images
    >>> sheet = Image.new("L", (300, 120), "white")
    >>> pen = ImageDraw.Draw(sheet)
    >>> pen.line([(40, 35), (80, 30), (58, 90)], width=5)
    >>> pen.ellipse([(150, 30), (190, 90)], width=5)
    >>> sheet.save("sheet.png")
    >>> label_images("sheet.png", "strokes")[["Line", "Left", "Guess"]]
       Line  Left  Guess
    0     1    40      7
    1     1   150      0
    """
    for key in reading:
        if key not in SETTINGS:
            raise DigitlabError(unknown("setting", key, SETTINGS))
    with explained():
        if model is None or isinstance(model, str | PathLike):
            _, saved = chosen_model(str(model) if model else None, Path(reports), probabilities)
        else:
            saved = SavedModel.of(model)
        given = {k: str(v) if isinstance(v, PathLike) else v for k, v in reading.items()}
        contents, settings = read(Path(path).expanduser(), saved, given)
        return answer(contents, settings, saved, probabilities).table()


def read(path: Path, saved: SavedModel, given: dict[str, Any]) -> tuple[Contents, Settings]:
    """By the steps that a build takes. The model's own training file is read as it was then."""
    located = locate(path)
    is_own = saved.layout and saved.layout["checksum"] == content_digest(located)
    settings = Settings.pick((saved.layout if is_own else {}) | given)
    contents = contents_of(located, settings, settings.image_size or saved.recipe.side)
    return contents.take(np.arange(len(contents))[: settings.max_rows]), settings


def answer(
    contents: Contents, settings: Settings, saved: SavedModel, with_probabilities: bool
) -> Answers:
    model = saved.pipeline
    if with_probabilities and not hasattr(model, "predict_proba"):
        raise DigitlabError(
            "this model gives no probabilities. Leave --model out, or choose strokes."
        )
    prepare = saved.recipe.prepare if settings.prepare is None else settings.prepare
    if prepare is False:
        contents = shrunk(contents, saved.recipe.side)
    recipe = carry_over(saved.recipe, contents, settings)
    if contents.files is not None:
        contents = cut_up(contents, recipe, as_one=settings.prepare is True)
    x = shape(contents, recipe)

    guesses, leverages, proba = [], [], []
    for rows in row_blocks(len(x), 50_000):
        features = _features(model, x[rows])
        guesses.append(model[-1].predict(features))
        leverages.append(relative_leverage(model[-1:], features))
        if with_probabilities:
            proba.append(model[-1].predict_proba(features).round(6))
    headings = [f"P({label})" for label in model.classes_]
    columns = dict(zip(headings, np.concatenate(proba).T, strict=True)) if proba else {}

    guess, leverage = np.concatenate(guesses), np.concatenate(leverages)
    is_blank, is_unfamiliar = np.zeros(len(x), bool), leverage > 1
    if contents.characters is not None:
        is_blank = np.array([character is None for character in contents.characters])
        is_unfamiliar |= _may_touch(contents.characters, x, guess, saved)
    is_unfamiliar &= ~is_blank
    return Answers(contents, recipe, guess, is_blank, is_unfamiliar, columns)


def _may_touch(
    characters: Sequence[Character | None], x: Pixels, guess: Array, saved: SavedModel
) -> Array:
    """For each mark: does its size or its shape suggest characters that touch?"""
    are_digits = set(saved.pipeline.classes_.astype(str)) <= set("0123456789")
    found = np.array([c is not None and c.is_oversize for c in characters])
    found &= are_digits  # as an m may well be as wide as two letters
    rows = np.flatnonzero([c is not None and c.may_be_two for c in characters])
    if saved.pair_detector is not None and len(rows):
        for row in rows[saved.pair_detector.predict(x[rows])]:
            is_one = str(guess[row]) == "1" and _spreads(x[row].reshape(x.side, x.side))
            found[row] |= not is_one
    return found


def _spreads(image: Array) -> bool:
    """Like a Λ? Much of Europe writes 1 so, though two 1s that lean together look the same."""
    widths = [np.ptp(np.flatnonzero(row)) + 1 for row in image > 0.5 if row.any()]
    third = max(len(widths) // 3, 1)
    return bool(max(widths[-third:]) >= 3 * np.median(widths[:third]))


def _features(model: Pipeline, x: Pixels) -> Any:
    """What its last step takes. These are made once, for the guesses and the leverage alike."""
    return model[:-1].transform(x) if len(model) > 1 else x
