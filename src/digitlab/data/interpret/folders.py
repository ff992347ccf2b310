"""What a folder's layout says of its pictures: a folder for each class, perhaps within a part's.

scans/cat/1.png          scans/train/cat/1.png       scans/cat/1.png
scans/dog/2.png          scans/test/cat/2.png        scans/test/cat/2.png
"""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from digitlab.data.contents import Contents, Labels
from digitlab.data.decode.pictures import Pictures
from digitlab.data.names import part_of

Folders = tuple[str, ...]  # those that lead to a file

HELD_OUT = re.compile(r"(test(ing)?|val(idation)?)[\W_]?(set|data|images|imgs)?", re.IGNORECASE)


def of_folder(root: Path, files: list[Path]) -> Contents:
    """Training images come first."""
    names = [file.relative_to(root) for file in files]
    parts, folders = _parts(_unwrapped([name.parts[:-1] for name in names]))
    order = np.argsort(parts, kind="stable")
    names, folders = [names[i] for i in order], [folders[i] for i in order]
    return Contents(
        root,
        "pictures",
        Pictures.of_files([files[i] for i in order]),
        _labels(root, names, folders, np.sort(parts).tolist()),
        parts=np.sort(parts),
        files=[name.as_posix() for name in names],
    )


def _parts(folders: list[Folders]) -> tuple[list[int], list[Folders]]:
    """Each file's part, and its folders below the part's."""
    named = {top: part_of(top) for top in {own[0] for own in folders if own}}
    if None in named.values():  # beside classes, a part must hold classes too: "train" may be one
        classes = {top for top in named if named[top] is None}
        holders = {own[0] for own in folders if classes.intersection(own[1:])}
        named = {top: part if top in holders else None for top, part in named.items()}
    tops = [named[own[0]] if own else None for own in folders]
    below = [own if top is None else own[1:] for own, top in zip(folders, tops, strict=True)]
    parts = [top or 0 for top in tops]  # classes beside a test folder are for training
    for part in set(parts):
        members = [i for i, own in enumerate(parts) if own == part]
        unwrapped = _unwrapped([below[i] for i in members])
        # A lone folder that no other part has, as in test/images, names no class.
        others = {name for i, own in enumerate(below) if parts[i] != part for name in own}
        is_wrapper = len(set(unwrapped)) == 1 and others and others.isdisjoint(unwrapped[0])
        for i, own in zip(members, unwrapped, strict=True):
            below[i] = () if is_wrapper else own
    return parts, below


def _labels(root: Path, names: list[Path], folders: list[Folders], parts: list[int]) -> Labels:
    inner = Counter(second for _, second in {own[:2] for own in folders if own[1:]})
    if len(recurring := [name for name, times in inner.items() if times > 1]) > 1:
        return Labels(
            fault=f"{root}: the classes could be its folders, such as {max(folders)[0]}, or those "
            f"within them, such as {min(recurring)}. Keep one level, under train/ and test/ if you "
            "like."
        )
    for top in sorted({own[0] for own in folders if own}):
        if HELD_OUT.fullmatch(top):
            return Labels(
                fault=f"{root}: the folder {top} could be a class, or test pictures with no "
                "labels. Rename it, sort its pictures into a folder for each class, or move it out."
            )
        if part_of(top) is not None and len({own[1:2] for own in folders if own[:1] == (top,)}) > 1:
            other = min(
                (own[0] for own in folders if own), key=lambda name: part_of(name) is not None
            )
            return Labels(
                fault=f"{root}: the folder {top} could be a class, like {other}, or hold the "
                f"classes. If it holds them, put test in the name of {other}, or move that out."
            )
    # As on Kaggle, a whole part may have no labels.
    sorted_parts = {part for part, own in zip(parts, folders, strict=True) if own} or set(parts)
    for name, own, part in zip(names, folders, parts, strict=True):
        if not own and part in sorted_parts:
            return Labels(
                fault=f"{root}: {root / name} is not in a folder for its class. Sort the pictures "
                "into a folder for each class, or set labels to a table of file names and labels."
            )
    values = np.array([own[0] if own else "" for own in folders])
    return Labels(values, "the folders' names", values != "", are_names=True)


def _unwrapped(folders: list[Folders]) -> list[Folders]:
    """Without those that only hold all the others."""
    while all(own[1:] for own in folders) and len({own[0] for own in folders}) == 1:
        folders = [own[1:] for own in folders]
    return folders
