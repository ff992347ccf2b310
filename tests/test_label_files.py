"""Labels in a file of their own go with the right images."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import N

from digitlab import load_images
from digitlab.errors import DigitlabError


def test_labels_in_a_file_of_their_own(tmp_path, frame, mnist, is_clean):
    labels = frame.pop("label")
    np.save(tmp_path / "x.npy", frame.to_numpy().reshape(N, 28, 28))
    frame.to_csv(tmp_path / "x.csv", index=False)
    np.save(tmp_path / "y.npy", labels)
    labels.to_csv(tmp_path / "y.csv")
    np.savetxt(tmp_path / "y.txt", labels)
    np.savetxt(tmp_path / "hot.txt", np.eye(10)[labels])
    pd.DataFrame(np.eye(10)[labels]).to_csv(tmp_path / "hot.csv", index=False)
    for images, file in product(
        ["x.npy", "x.csv"], ["y.npy", "y.csv", "y.txt", "hot.txt", "hot.csv"]
    ):
        is_clean(load_images(tmp_path / images, labels=tmp_path / file))
    np.save(tmp_path / "y.npy", labels[1:])
    with pytest.raises(DigitlabError, match="89 labels, but there are 90 images"):
        load_images(tmp_path / "x.npy", labels=tmp_path / "y.npy")


def test_labels_with_ids_are_joined_by_them_and_never_shifted(tmp_path, frame, is_clean):
    labels = frame.pop("label").rename_axis("id")
    frame.rename_axis("id").to_csv(tmp_path / "x.csv")
    labels.sample(frac=1, random_state=0).to_csv(tmp_path / "y.csv")
    is_clean(load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv"))
    labels.sample(frac=1, random_state=0).rename_axis(None).to_csv(tmp_path / "y.csv")
    with pytest.raises(DigitlabError, match="may only count the rows"):
        load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv")
    (tmp_path / "y.csv").write_text("Scanned in May\n\n" + labels.to_csv())
    is_clean(load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv"))
    (tmp_path / "y.csv").write_text("id\n" + "1\n2\n" * 45)
    with pytest.raises(DigitlabError, match="no column holds labels"):
        load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv")
    labels.rename(lambda i: 500 - i).to_csv(tmp_path / "y.csv")
    with pytest.raises(DigitlabError, match="are not those of the images"):
        load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv")
    np.savetxt(tmp_path / "y.csv", [*labels, 1], "%d")
    with pytest.raises(DigitlabError, match="91 labels"):
        load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv")


@pytest.mark.parametrize("form", ["{1}\n", "{0}.png {1}\n", "{0}.png,{1}\n"])
def test_a_label_may_hold_a_heading_or_another_separator(tmp_path, mnist, form):
    np.save(tmp_path / "x.npy", mnist.X.stored[:9])
    labels = ["small y", "digit 5", "y;" if "," in form else "class y"] * 3
    (tmp_path / "y").write_text("".join(form.format(*row) for row in enumerate(labels)))
    assert list(load_images(tmp_path / "x.npy", labels=tmp_path / "y").y) == labels
