import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from helpers import idx_bytes

from digitlab import load_model
from digitlab.errors import DigitlabError
from digitlab.predict.command import predict


@pytest.mark.parametrize(
    ("model", "section", "rows"),
    [
        ("multinomial", "multiclass_logistic", slice(60000, None)),
        ("pairwise", "pairwise_logistic", slice(60000, None)),
        ("strokes", "stroke_features", slice(60000, None)),
        ("pooled_gaussian", "pooled_glm", slice(28000, 42000)),
    ],
)
def test_predictions_repeat_the_reported_accuracy(
    deskewed_report, mnist, tmp_path, model, section, rows
):
    images, out = tmp_path / "t10k-images-idx3-ubyte", tmp_path / "out.csv"
    images.write_bytes(idx_bytes(mnist.X.stored[rows].reshape(-1, 28, 28)))
    deskewed_report.succeed("predict", images, "--model", model, "--out", out)
    submission = pd.read_csv(out)
    assert list(submission) == ["ImageId", "Label"]
    assert list(submission.ImageId) == list(range(1, len(submission) + 1))
    reported = deskewed_report.results(section)["classifiers"][0]["accuracy"]
    assert np.mean(submission.Label == mnist.y[rows]) == reported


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
    assert "out of date" in project.refuse("predict", "test.csv", "--model", "multinomial")


@pytest.mark.parametrize("outside", [False, True])
def test_a_model_of_data_that_have_changed_is_not_used_without_a_word(
    small_project, tmp_path_factory, outside
):
    project, frame = small_project, pd.read_csv(small_project.root / "small.csv")
    data = (tmp_path_factory.mktemp("elsewhere") if outside else project.root) / "train.csv"
    frame.to_csv(data, index=False)
    project.configure(dataset=str(data))
    project.ran("multiclass_logistic")
    frame.to_csv(data, index=False, sep=";")  # the same images
    assert "trained on train.csv" in project.succeed("predict", "small.csv")
    data.write_text("not data")
    project.refuse("build")
    message = project.refuse("predict", "small.csv")
    assert "trained on train.csv, and those data have changed since" in message
    assert "trained on train.csv" in project.succeed("predict", "small.csv", *message.split()[-2:])


def test_predict_writes_nothing_in_a_report(default_report, mnist, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in default_report.reports.rglob("*")}

    np.savez(tmp_path / "a.npz", images=mnist.X.stored[:5])
    with FileLock(default_report.reports / ".digitlab/lock"):  # nor does it need the lock
        before = state()
        for _ in range(2):
            predict(
                tmp_path / "a.npz",
                tmp_path / "a.csv",
                "multinomial",
                default_report.reports,
                [],
                False,
                print,
            )
        assert state() == before


@pytest.mark.parametrize(
    ("trained_range", "change", "cause"),
    [
        ((0, 255), lambda x: (x / 2.55).round(), None),
        ((0, 255), lambda x: x / 255, None),
        ((-0.42, 2.82), lambda x: x / 255, None),
        ((-0.42, 2.82), lambda x: x / 255 * 3.24 - 0.42, None),
        ((0, 255), lambda x: (220 - x * (200 / 255)).round(), "pixel_range=220..20"),
        ((0, 255), lambda x: 255 - x, "pixel_range=255..0"),
        ((0, 255), lambda x: (40 + x * (215 / 255)).round(), "pixel_range=40..255"),
        ((0, 255), lambda x: x // 2, "pixel_range=0..127"),
    ],
)
@pytest.mark.parametrize("n", [1, 500])
def test_images_on_another_scale_are_read_rightly_or_refused_with_advice_that_works(
    default_report, mnist, tmp_path, trained_range, change, cause, n
):
    arrays = dict(np.load(default_report.reports / "models/multinomial.npz"))
    np.savez(
        model := tmp_path / "model.npz",
        **arrays | {"trained_range": "{}..{}".format(*trained_range)},
    )
    np.savez(tmp_path / "a.npz", images=change(mnist.X.stored[:n].astype(float)))
    arguments = tmp_path / "a.npz", tmp_path / "a.csv", str(model), tmp_path
    if cause:
        for settings in [], ["pixel_range=0..255"] * (not cause.endswith("127")):
            with pytest.raises(DigitlabError, match=f"unlike those .* --set {cause}"):
                predict(*arguments, settings, False, print)
    predict(*arguments, [cause] if cause else [], False, print)
    assert (
        np.mean(pd.read_csv(tmp_path / "a.csv").Label == load_model(model).predict(mnist.X[:n]))
        > 0.99
    )


def test_a_later_format_and_a_damaged_model_are_refused(default_report, tmp_path):
    arrays = dict(np.load(default_report.reports / "models/multinomial.npz"))
    for change, cause in ({"format": 99}, "Upgrade"), ({"side": 9}, "damaged"):
        np.savez(tmp_path / "a.npz", **arrays | change)
        with pytest.raises(DigitlabError, match=cause):
            load_model(tmp_path / "a.npz")


def test_changed_labels_are_noticed_wherever_their_file_is(small_project, tmp_path_factory):
    project, frame = small_project, pd.read_csv(small_project.root / "small.csv")
    labels, path = frame.pop("target"), tmp_path_factory.mktemp("elsewhere") / "labels.csv"
    frame.to_csv(project.root / "x.csv", index=False)
    labels.to_csv(path, index=False)
    project.configure(dataset="x.csv", labels=str(path))
    project.ran("multiclass_logistic")
    project.succeed("predict", "x.csv")
    labels[::-1].to_csv(path, index=False)
    assert "those data have changed since" in project.refuse("predict", "x.csv")
