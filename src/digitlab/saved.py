"""A fitted classifier with its preprocessing, stored as plain arrays in a .npz file."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from digitlab.arrays import Array, Pixels
from digitlab.data import transforms
from digitlab.data.intensity import Trained
from digitlab.data.reader import read_raw, to_images
from digitlab.errors import DigitlabError
from digitlab.models.linear import Linear, Pairwise
from digitlab.settings import Settings

FORMAT = 1


@dataclass(frozen=True)
class SavedModel:
    model: Linear
    classes: Array  # the label of each class
    side: int
    trained_range: str  # of the training file's pixels
    settings: Settings  # transpose, deskew and, for pooling, block_size and threshold

    def to_bytes(self) -> bytes:
        keys = {"transpose", "deskew", "block_size", "threshold"}
        file = io.BytesIO()
        np.savez(
            file,
            format=FORMAT,
            rule="vote" if isinstance(self.model, Pairwise) else "argmax",
            weights=self.model.weights,
            intercepts=self.model.intercepts,
            classes=self.classes,
            side=self.side,
            trained_range=self.trained_range,
            settings=self.settings.model_dump_json(include=keys),
        )
        return file.getvalue()

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            if file["format"] > FORMAT:
                raise DigitlabError(
                    f"{path}: a later digitlab saved this model. Upgrade to use it."
                )
            rule = Pairwise if file["rule"] == "vote" else Linear
            return cls(
                rule(file["weights"], file["intercepts"]),
                file["classes"],
                int(file["side"]),
                str(file["trained_range"]),
                Settings.pick(json.loads(str(file["settings"]))),
            )

    def read_images(
        self, path: Path, overrides: dict[str, object]
    ) -> tuple[Pixels, tuple[float, float]]:
        """The images in a file, with the pixel range that they were read on."""
        settings = Settings.pick(dict(self.settings) | overrides)
        usual = Settings.pick({"pixel_range": self.trained_range}).pixel_range
        x, pixel_range = to_images(
            path, read_raw(path, settings, labelled=False), settings, Trained(usual, None)
        )
        if x.side != self.side:
            raise DigitlabError(
                f"{path}: these images are {x.side}×{x.side}, but the model was trained on "
                f"{self.side}×{self.side}."
            )
        return x, pixel_range

    def predict(self, x: Pixels) -> Array:
        """The label of each image, after the preprocessing that the training images had."""
        if self.settings.deskew:
            x = transforms.deskew(x)
        if self.settings.block_size:
            x = transforms.pool(x, self.settings.block_size, self.settings.threshold)
        return np.asarray(self.classes[self.model.predict(x)])
