"""Nothing about the held-out rows reaches a model, or any choice that is made on the way to one."""

import numpy as np
from helpers import SECTIONS
from numpy.testing import assert_equal
from sklearn.datasets import load_digits

CHOICES = {
    "binary_ols": ["coefficients", "p_values", "aliased_pixels", "train_confusion"],
    "diagnostics": ["top_cook_distances", "breusch_pagan", "jarque_bera"],
    "backward_selection": ["removal_order", "kept_pixels", "n_kept_on_shuffled_labels"],
    "stroke_features": ["ridge", "leave_one_out_error"],
    "model_selection": ["best_C", "candidates"],
}


def test_other_test_rows_change_no_fitted_model(project):
    X, y = load_digits(return_X_y=True)
    X, y, rng = X[y < 4], y[y < 4], np.random.default_rng(0)
    quick = {"long_run_epochs": 2, "n_components": 10}
    project.configure(dataset="a.npz", split="official", pooled_train_rows=500, **quick)
    builds = []
    # The second test rows light pixels that no training row does, and have other shares of labels.
    others = X[500:, ::-1].clip(0, 13) + 3 * (rng.random(X[500:].shape) < 0.1)
    for x_test, y_test in (
        (X[500:], y[500:]),
        (others, rng.choice(4, len(others), p=[0.7] + [0.1] * 3)),
    ):
        np.savez(
            project.root / "a.npz", x_train=X[:500], y_train=y[:500], x_test=x_test, y_test=y_test
        )
        project.ran(*(name for name in SECTIONS if name != "stability"))
        models = {path.stem: dict(np.load(path)) for path in project.reports.glob("models/*")}
        for model in models.values():
            del model["trained_look"], model["box"]  # which describe the file, and are not fitted
        choices = [project.results(name)[key] for name in CHOICES for key in CHOICES[name]]
        builds.append((models, choices, project.results("binary_ols")["test_accuracy"]))
    assert len(models) == 8
    assert_equal(builds[0][:2], builds[1][:2])
    assert builds[0][2] > builds[1][2] + 0.1
