"""The sentences of the diagnostics page."""

from typing import Any

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.page import words
from digitlab.page.words import joined, name, number, p_value, percent
from digitlab.phrases import count

UNSURE = "too few rows to tell"


def verdict(assumption: str, rejected: bool, accepted: bool) -> str:
    """In a few words. `assumption` is linear, normal or constant."""
    if rejected:
        return f"not {assumption}"
    if not accepted:
        return UNSURE
    return "close to linear" if assumption == "linear" else f"consistent with {assumption}"


def fit(train: Images, k: Any, rank: int, s: float) -> str:
    """The fit that the panels show."""
    return (
        f"The fit for {name(train, k)} has rank {rank:,} on {len(train):,} training rows, and "
        f"s = {number(s)}. Each panel shades its points by how many rows fall on the same spot, "
        "and labels its three most extreme rows with their numbers in the file, counting from 0."
    )


def agreement(ours: Any, theirs: Any) -> str:
    """How near our leverages and test statistic are to those of statsmodels."""
    return words.agreement("statsmodels", "leverages and test statistic", ours, theirs)


def linearity(found: str, means: pd.Series, s: float, fitted: pd.Series) -> str:
    """The verdict on the mean, from the groups' mean residuals."""
    bend = means[means.abs().idxmax()]
    return (
        f"**Verdict: {found}.** The group mean furthest from 0 is {number(bend)}, which is "
        f"{abs(bend) / s:.2f} times s. Of the fitted values, "
        f"{percent(np.mean(fitted.abs() > 1 + 1e-8))} lie outside −1 to 1, where the mean of such "
        "a target can never be."
    )


def normality(found: str, test: tuple[float, ...], far_out: float, rows_each: float) -> str:
    """The verdict on the errors. `test` is what statsmodels' `jarque_bera` returns."""
    statistic, p, skewness, kurtosis = test
    return joined(
        f"**Verdict: {found}.** Skewness is {number(skewness)} and kurtosis is {number(kurtosis)},",
        f"so the Jarque–Bera statistic is {number(statistic)} ({p_value(p)}). Of the standardised",
        f"residuals, {percent(far_out, 2)} lie beyond ±3, where a normal distribution has 0.27%.",
        _too_few(found, rows_each),
    )


def variance(found: str, statistic: float, p: float, rank: int, rows_each: float) -> str:
    """The verdict of the Breusch–Pagan test."""
    return joined(
        f"**Verdict: {found}.** The Breusch–Pagan statistic is {number(statistic)} on",
        f"{count(rank - 1, 'degree')} of freedom ({p_value(p)}).",
        "The usual standard errors, and the p-values made from them, are therefore only a rough "
        "guide."
        if found == "not constant"
        else "",
        _too_few(found, rows_each),
    )


def influence(n_strong: int, row: pd.Series, mean_leverage: float, s: float) -> str:
    """The verdict on influence, and why the most influential `row` is so."""
    has_bent = abs(row.residual) < s < abs(row.left_out)
    return joined(
        f"**Verdict: {count(n_strong, 'row') if n_strong else 'no row'} past the contour.**",
        f"The most influential is row {row.name}, with a Cook’s distance of {number(row.cook)} and",
        f"a leverage of {number(row.leverage)}. The mean leverage is {number(mean_leverage)}.",
        f"This row’s residual is {number(row.residual)}, and a fit without it would miss it by",
        f"{number(abs(row.left_out))}.",
        "So its residual is small only because the fit has bent to meet it." if has_bent else "",
    )


def leverage_one(n_rows: int) -> str:
    """How many rows have leverage one."""
    if not n_rows:
        return "No training row has leverage one here."
    return (
        f"That is so for {count(n_rows, 'training row')} here. Such rows appear in the first panel "
        "only, and in no ranking. Raising `min_lit_images` drops the rarest pixels, and usually "
        "leaves fewer of them."
    )


def headline(
    images: Images, k: Any, found: dict[str, str], jb_p: float, bp_p: float, rows: pd.DataFrame
) -> str:
    """For the summary."""
    errors = f"the residuals are {found['errors']} ({p_value(jb_p)})"
    spread = f"their variance is {found['variance']} ({p_value(bp_p)})"
    if found["errors"] == UNSURE:
        errors = "there are too few rows to tell whether the residuals are normal"
    if found["variance"] == UNSURE:
        spread = "there are too few rows to tell whether their variance is constant"
    findings = f"{errors} and {spread}"
    if found["errors"] == found["variance"] == UNSURE:
        findings = "there are too few rows to test the residuals"
    return (
        f"For {name(images, k)} {findings}. Cook’s distance is above 0.5 for "
        f"{count(np.sum(rows.cook > 0.5), 'training image')}, and leverage is one for "
        f"{rows.leverage_one.sum():,}."
    )


def _too_few(found: str, rows_each: float) -> str:
    if found != UNSURE:
        return ""
    return (
        f"With only {rows_each:.1f} rows to a coefficient, the fit absorbs much of each error, and "
        "the test says little about them."
    )
