"""Pictures, which Pillow decodes only when they are needed, as they may be many and large."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from PIL import Image

from digitlab.data.decode.batches import each
from digitlab.data.decode.grey import Grey, read_grey
from digitlab.data.limits import MAX_SIDE
from digitlab.models.pixels import Array

Picture = Path | bytes | Grey

WORKING_SIDE = 400  # a larger picture of one character is first reduced to this


@dataclass(frozen=True)
class Pictures:
    sources: list[Picture]
    places: list[str]  # for messages

    @classmethod
    def of_files(cls, paths: Sequence[Path]) -> Self:
        # A worker process may outlive a change of folder.
        return cls([path.absolute() for path in paths], list(map(str, paths)))

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        sources = [source for piece in pieces for source in piece.sources]
        return cls(sources, [place for piece in pieces for place in piece.places])

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, positions: Array) -> Self:
        return type(self)([self.sources[i] for i in positions], [self.places[i] for i in positions])

    def grey(self, position: int, side: int) -> Grey:
        return _worked_on(lambda grey: grey, side, self.sources[position], self.places[position])

    def each[T](self, work: Callable[[Grey], T], side: int = WORKING_SIDE) -> list[T]:
        """`work` on each picture, reduced to that side."""
        return each(partial(_worked_on, work, side), self.sources, self.places)

    @cached_property
    def small(self) -> list[Grey | None]:
        """Each picture that is small enough to be an image as it is. These are decoded once."""
        if all(isinstance(source, Grey) for source in self.sources):
            return list(map(_if_small, self.sources, self.places, strict=True))
        found = each(_if_small, self.sources, self.places)
        for i, grey in enumerate(found):
            self.sources[i] = grey or self.sources[i]
        return found


def _worked_on[T](work: Callable[[Grey], T], side: int, source: Picture, where: str) -> T:
    grey = source if isinstance(source, Grey) else read_grey(source, where, side, only_small=False)
    assert grey
    return work(grey)


def _if_small(source: Picture, where: str) -> Grey | None:
    if isinstance(source, Grey):
        return source
    return read_grey(source, where, MAX_SIDE, only_small=True)


def data_url(picture: Image.Image) -> str:
    """For a page, which then needs no other file."""
    picture.save(file := io.BytesIO(), "jpeg")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
