import io

import numpy as np
import pandas as pd
import pytest
from helpers import idx_bytes

from digitlab.arrays import Pixels
from digitlab.errors import DigitlabError
from digitlab.saved import SavedModel


@pytest.mark.parametrize(
    ("model", "section", "rows"),
    [
        ("multinomial", "multiclass_logistic", slice(60000, None)),
        ("pairwise", "pairwise_logistic", slice(60000, None)),
        ("pooled_gaussian", "pooled_glm", slice(28000, 42000)),
    ],
)
def test_predictions_repeat_the_reported_accuracy(
    deskewed_report, mnist, tmp_path, model, section, rows
):
    images, out = tmp_path / "t10k-images-idx3-ubyte", tmp_path / "out.csv"
    images.write_bytes(idx_bytes(mnist.x.values[rows].reshape(-1, 28, 28)))
    deskewed_report.succeed("predict", images, "--model", model, "--out", out)
    submission = pd.read_csv(out)
    assert list(submission) == ["ImageId", "Label"]
    assert list(submission.ImageId) == list(range(1, len(submission) + 1))
    reported = deskewed_report.results(section)["classifiers"][0]["accuracy"]
    assert np.mean(submission.Label == mnist.labels[rows]) == reported


def test_predict_keeps_labels_and_files_and_refuses_what_it_cannot_use(small_project):
    project = small_project
    frame = pd.read_csv(project.root / "small.csv")
    (frame.drop(columns="target") / 16).to_csv(project.root / "test.csv", index=False)
    assert "no report here" in project.refuse("predict", "test.csv")
    project.ran(
        "binary_ols", "multiclass_logistic", "--set=transpose=true", "--set=pixel_range=0..16"
    )

    for images, model in ("test.csv", "multinomial"), ("small.csv", "least_squares"):
        project.succeed("predict", images, "--model", model)
        assert np.mean(pd.read_csv(project.root / "submission.csv").Label == frame.target) > 0.95

    assert "will not be overwritten" in project.refuse("predict", "test.csv", "--out", "small.csv")
    assert pd.read_csv(project.root / "small.csv").equals(frame)
    np.savez(project.root / "big.npz", images=np.zeros((2, 9, 9)))
    assert "9×9, but the model was trained on 8×8" in project.refuse("predict", "big.npz")
    assert "It has: least_squares, multinomial" in project.refuse(
        "predict", "test.csv", "--model", "x"
    )
    project.ran("binary_ols")
    assert "out of date" in project.refuse("predict", "test.csv")


def test_format_1_stays_readable_and_a_later_one_is_refused():
    def stored(version):
        np.savez(
            file := io.BytesIO(),
            format=version,
            rule="vote",
            weights=[[1.0, 0, 0, -1]],
            intercepts=[0.0],
            classes=[4, 9],
            side=2,
            trained_range="0..255",
            settings='{"deskew":false,"block_size":null,"threshold":127,"transpose":false}',
        )
        return io.BytesIO(file.getvalue())

    assert list(SavedModel.read(stored(1)).predict(Pixels(np.eye(4)[[0, 3]]))) == [9, 4]
    with pytest.raises(DigitlabError, match="Upgrade"):
        SavedModel.read(stored(2))
