"""`--show`: a copy of each picture, with its boxes and answers drawn on it."""

import io
import re
from pathlib import Path

import numpy as np

from digitlab.checksums import digest
from digitlab.data.contents import Contents
from digitlab.data.sheets import SHEET_SIDE, pictures_of, with_boxes
from digitlab.errors import DigitlabError
from digitlab.predict import submission
from digitlab.predict.labelling import Answers


def targets_in(folder: Path, contents: Contents) -> list[Path]:
    """A file for each picture, none of which is a user's own. Nothing is written yet."""
    if contents.files is None:
        raise DigitlabError(f"--show needs picture files, but {contents.path} has none.")
    if folder.resolve().is_relative_to(contents.path.resolve()):
        raise DigitlabError(
            f"--show {folder} is within {contents.path}, where its pictures would be taken for "
            "data. Choose a folder outside it."
        )
    if folder.exists() and not folder.is_dir():
        raise DigitlabError(f"--show must be a folder, but {folder} is a file.")
    targets = []
    for name, place in zip(contents.files, pictures_of(contents).places, strict=False):
        stem = re.sub(r"\W+", "_", name.rpartition(".")[0] or name).strip("_")[-60:]
        # Pictures in different folders may have one name.
        targets.append(folder / f"{stem}-{digest(str(Path(place).resolve()))[:8]}.jpg")
        submission.require_ours(targets[-1], "--show")
    return targets


def draw(targets: list[Path], contents: Contents, answers: Answers) -> None:
    """`contents` has a row for each picture, and `answers` one for each character."""
    characters, pictures = answers.contents.characters or [], pictures_of(contents)
    doubts = np.where(answers.has_label, "", "?")
    texts = np.char.add(doubts, answers.guesses.astype(str)).tolist()
    targets[0].parent.mkdir(parents=True, exist_ok=True)
    for i, (target, rows) in enumerate(zip(targets, answers.contents.rows_by_sheet(), strict=True)):
        found = [character for row in rows if (character := characters[row])]
        said = [texts[row] for row in rows if characters[row]]
        with_boxes(pictures.grey(i, SHEET_SIDE), found, said).save(
            file := io.BytesIO(), "jpeg", quality=85
        )
        submission.write_bytes(target, file.getvalue())
