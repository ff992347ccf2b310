"""Pictures of handwriting, made from MNIST."""

from pathlib import Path

import numpy as np
from PIL import Image

from digitlab import load_images


def write_sheet(path: Path) -> None:
    """A 12-megapixel photograph of 100 digits, on ruled paper that is askew and unevenly lit."""
    ink = Image.new("L", (4000, 3000))
    for i, image in enumerate(load_images(max_rows=100).X.stored):
        digit = Image.fromarray(image.reshape(28, 28)).resize((200, 200), Image.Resampling.BICUBIC)
        ink.paste(digit, (400 + 320 * (i % 10), 200 + 260 * (i // 10)))
    page = 1 - 0.75 * np.asarray(ink, np.float32) / 255
    page[np.arange(3000) % 130 < 4] *= 0.7
    page = np.asarray(Image.fromarray(page).rotate(2, Image.Resampling.BILINEAR, fillcolor=1))
    grey = page * np.linspace(170, 235, 4000) + np.random.default_rng(0).normal(0, 3, page.shape)
    Image.fromarray(grey.clip(0, 255).astype(np.uint8)).convert("RGB").save(path, quality=90)


def write_tiles(folder: Path) -> None:
    """10,000 pictures of 28×28, in a folder for each class."""
    mnist = load_images(max_rows=10000)
    for row, (image, label) in enumerate(zip(mnist.X.stored, mnist.y, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.reshape(28, 28)).save(folder / f"{label}/{row}.png")
