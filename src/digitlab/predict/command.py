"""`digitlab predict`: labels new images with a saved model, and says what it found."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from digitlab.data.recipe import Recipe, unprepared
from digitlab.data.scale import describe
from digitlab.errors import DigitlabError, unknown
from digitlab.models.pixels import Array
from digitlab.phrases import count
from digitlab.predict import show, submission
from digitlab.predict.current import chosen_model
from digitlab.predict.labelling import SETTINGS, Answers, answer, read
from digitlab.runner.given import parse_assignments
from digitlab.runner.params import blamed

FEW = 20  # pictures, for which the answers are printed too


def predict(
    images: Path,
    out: Path,
    model: str | None,
    reports: Path,
    assignments: Sequence[str],
    probabilities: bool,
    tell: Callable[[str], None],
    show_in: Path | None = None,
) -> None:
    """`model` is the name of one in `reports`, the path of a .npz file, or None for the best."""
    given = parse_assignments(assignments)
    for key, entry in given.items():
        if key not in SETTINGS:
            raise DigitlabError(f"{entry.origin}: {unknown('setting for predict', key, SETTINGS)}")
    model, saved = chosen_model(model, reports, probabilities)
    submission.require_ours(out, "--out")
    if not out.parent.is_dir():
        raise DigitlabError(f"{out}: the folder {out.parent} does not exist.")

    with blamed(given):
        contents, settings = read(images, saved, {key: entry.value for key, entry in given.items()})
        targets = show.targets_in(show_in, contents) if show_in else []
        answers = answer(contents, settings, saved, probabilities)
    submission.write(out, answers.table())

    if contents.files is not None and len(contents) <= FEW:
        for line in _readings(answers):
            tell(line)
    source = f", trained on {saved.trained_on}" if saved.trained_on else ""
    if saved.refitted_on:
        source += f" and refitted on all its {saved.refitted_on:,} labelled images"
    how = ", ".join(_how_read(answers, saved.recipe))
    what = count(len(contents), "image")
    n_characters = np.sum(~answers.is_blank)
    n_written_on = len(contents) - answers.is_blank.sum()
    if n_characters > n_written_on:
        what = f"{n_characters:,} characters on {count(len(contents), 'picture')}"
    tell(f"Labelled {what} ({how}) with the {model} model{source}: {out}")
    for line in *_doubts(answers), *_accuracy(answers, saved.pipeline.classes_):
        tell(line)
    if targets:
        show.draw(targets, contents, answers)
        tell(f"Drew the boxes and answers: {show_in if targets[1:] else targets[0]}")


def _readings(answers: Answers) -> Iterator[str]:
    """Each picture's name, and what is written on it, line by line."""
    contents = answers.contents
    texts = np.where(answers.has_label, answers.guesses.astype(str), "?")
    gap = " " if np.char.str_len(texts).max() > 1 else ""
    for rows in contents.rows_by_sheet():
        lines: dict[int, list[str]] = {}
        for row in rows:
            if character := (contents.characters or [])[row]:
                lines.setdefault(character.line, []).append(texts[row])
        if len(rows) == 1:
            yield f"{contents.place(rows[0])}: {texts[rows[0]] if lines else 'blank'}"
        else:
            yield f"{contents.place(rows[0])}:"
            yield from (f"  {gap.join(line)}" for line in lines.values())


def _how_read(answers: Answers, trained: Recipe) -> Iterator[str]:
    contents, recipe = answers.contents, answers.recipe
    yield f"{recipe.side}×{recipe.side}"
    n_prepared = len(contents) - len(unprepared(contents, recipe))
    if n_prepared:
        yield "prepared" if n_prepared == len(contents) else f"{n_prepared:,} of them prepared"
    if n_prepared < len(contents):
        yield f"pixels {describe(recipe.pixel_range)}"
    if recipe.transpose or trained.transpose:
        yield "transposed" if recipe.transpose else "not transposed, unlike the model's own file"
    if contents.left_out:
        yield f"leaving out {', '.join(contents.left_out)}"


def _doubts(answers: Answers) -> Iterator[str]:
    if n := answers.is_unfamiliar.sum():
        outcome = "Labels are kept" if answers.has_label.all() else "Label is empty; see Guess"
        yield f"Unlike the training images: {n:,} of {np.sum(~answers.is_blank):,}. {outcome}."
    if n := answers.is_blank.sum():
        yield f"No writing was found on {count(n, 'picture')}."


def _accuracy(answers: Answers, classes: Array) -> Iterator[str]:
    """Of the images that have labels which the model could have given."""
    labels = answers.contents.labels
    if labels.values is None:
        return
    known = slice(None) if labels.known is None else labels.known
    truth = labels.values[known].astype(str)
    if classes.dtype.kind == "i" and np.char.isdecimal(truth).all():  # to this model, 07 is 7
        truth = np.char.lstrip(truth, "0")
        truth[truth == ""] = "0"
    scored = np.isin(truth, classes.astype(str))
    if n := scored.sum():
        is_guessed = (truth == answers.guesses[known].astype(str)) & ~answers.is_blank[known]
        right = np.sum(is_guessed & answers.has_label[known])
        line = f"Accuracy: {right / n:.2%} ({right:,} of {n:,}), by {labels.source}"
        if right < is_guessed.sum():
            line += f". An empty Label counts as wrong; by Guess it is {is_guessed.sum() / n:.2%}"
        yield line
    if strangers := np.unique(truth[~scored]).tolist():
        names = ", ".join(strangers[:10]) + ", …" * (len(strangers) > 10)
        yield (
            f"Not scored: {np.sum(~scored):,} with a label that the model does not know ({names}). "
            f"It knows {', '.join(classes.astype(str))}."
        )
