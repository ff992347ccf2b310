"""Every setting: its default, and what it may be. Descriptions complete "<key> must be ..."."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    StringConstraints,
    ValidationError,
    field_validator,
)

from digitlab.errors import SettingError

# How a data set is read. A section that uses `dataset` uses these too.
READING = (
    "labels",
    "prepare",
    "label_column",
    "pixel_range",
    "image_size",
    "skip_rows",
    "max_rows",
    "transpose",
    "class_names",
    "corrections",
)
PATHS = "dataset", "labels", "corrections"
# These mean the same in anyone's notebook. The other names are free for a user's own parameters.
SHARED = ("dataset", "split", "seed", "deskew", "k", *READING)


def setting_text(value: object) -> str:
    """A value as it would be typed after `--set key=`."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if value is None:
        return "auto"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _split_at(separator: str) -> BeforeValidator:
    return BeforeValidator(lambda text: text.split(separator) if isinstance(text, str) else text)


Auto = BeforeValidator(lambda value: None if value in ("auto", "null", "~", "") else value)
# 007 may be a class's name, so only a number in its plainest form is taken for one.
WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0*)?")
Plain = BeforeValidator(lambda k: int(float(k)) if WHOLE.fullmatch(str(k)) else k)
Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\P{Cc}{1,60}$")]
Names = Annotated[list[Name], _split_at(",")]
Range = Annotated[tuple[float, float], _split_at("..")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    dataset: str = Field(
        default="mnist", min_length=1, description="mnist, or the path of a data set"
    )
    split: Literal["random", "official"] = Field(default="random", description="random or official")
    seed: int = Field(default=0, ge=0, lt=2**32, description="a whole number from 0 to 4294967295")
    test_size: float = Field(
        default=0.5, gt=0, lt=1, description="a share between 0 and 1, such as 0.2"
    )
    deskew: bool = Field(default=False, description="true or false")

    k: Annotated[StrictInt | Name, Plain] = Field(
        default=3,
        union_mode="left_to_right",
        description="a class's label or name (0 to 9 for MNIST)",
    )
    cutoff: float = Field(default=0.0, description="a number, such as -0.4")
    min_lit_images: int = Field(default=1, ge=1, description="a whole number, 1 or more")
    alpha: float = Field(
        default=0.05, gt=0, lt=1, description="a number between 0 and 1, such as 0.05"
    )
    C: float = Field(default=1.0, ge=1e-6, le=1e4, description="a number from 1e-6 to 1e4")

    splits: int = Field(default=10, ge=2, le=100, description="a whole number from 2 to 100")
    n_components: int = Field(default=50, ge=0, le=100, description="a whole number from 0 to 100")
    cv_rows: int = Field(default=3600, ge=30, description="a whole number, 30 or more")
    solutions: bool = Field(default=True, description="true or false")

    pooled_rows: int = Field(default=42000, ge=3, description="a whole number, 3 or more")
    pooled_train_rows: Annotated[int | None, Auto] = Field(
        default=None, ge=2, description="auto, or a whole number, 2 or more"
    )
    block_size: Annotated[int | None, Auto] = Field(
        default=None, ge=1, le=64, description="auto, or a whole number from 1 to 64"
    )
    threshold: int = Field(default=127, ge=0, le=254, description="a whole number from 0 to 254")
    learning_rate: float = Field(
        default=0.001, gt=0, le=10, description="a number above 0, at most 10"
    )
    epochs: int = Field(default=1, ge=1, le=1000, description="a whole number from 1 to 1000")
    long_run_epochs: int = Field(
        default=64, ge=1, le=4096, description="a whole number from 1 to 4096"
    )

    labels: Annotated[str | None, Auto] = Field(
        default=None, description="auto, or the path of a file of labels"
    )
    prepare: Annotated[bool | Literal["sheets"] | None, Auto] = Field(
        default=None, description="auto, true, false or sheets"
    )
    label_column: Annotated[str | None, Auto] = Field(
        default=None, description="auto, first, last, or a column's name or number"
    )
    pixel_range: Annotated[Range | None, Auto] = Field(
        default=None, description="auto, or the background and full-ink values, such as 0..255"
    )
    image_size: Annotated[int | None, Auto] = Field(
        default=None, ge=2, le=64, description="auto, or the side in pixels, from 2 to 64"
    )
    skip_rows: Annotated[int | None, Auto] = Field(
        default=None,
        ge=0,
        description="auto, or the number of lines above the header or first image",
    )
    max_rows: Annotated[int | None, Auto] = Field(
        default=None, ge=4, description="auto, or a whole number, 4 or more"
    )
    transpose: Annotated[bool | None, Auto] = Field(default=None, description="auto, true or false")
    class_names: Annotated[Names | None, Auto] = Field(
        default=None,
        description="a list of different names, one for each class, of up to 60 characters",
    )
    corrections: Annotated[str | None, Auto] = Field(
        default=None, description="auto, or the path of a table of rows or files with their labels"
    )

    @field_validator("pixel_range", "class_names")
    @classmethod
    def _all_differ(cls, values: Any) -> Any:
        if values is not None and len(set(values)) < len(values):
            raise ValueError("repeated value")
        return values

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> Self:
        """Validate the settings among `values`, such as a notebook's `globals()`."""
        # As text, `true` is not mistaken for the number 1.
        given = {
            key: str(value) if isinstance(value, bool) else value
            for key, value in values.items()
            if key in cls.model_fields
        }
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
            allowed = cls.model_fields[key].description
            shown = "empty" if given[key] == "" else repr(given[key])[:80]
            raise SettingError(key, f"{key} must be {allowed}, not {shown}.") from None


def own_keys(defaults: Mapping[str, Any], built_in: bool) -> set[str]:
    """A notebook's parameters that are not built-in settings, whatever their names.

    In a notebook that is not `built_in`, only the shared names can be, if their defaults are valid.
    """
    own = set(defaults)
    for key in own & Settings.model_fields.keys():
        with suppress(SettingError):
            if built_in or (key in SHARED and Settings.pick({key: defaults[key]})):
                own.remove(key)
    return own
