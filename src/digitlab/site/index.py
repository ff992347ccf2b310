"""What the index says, drawn from the results files of the sections that are current."""

import math
from typing import Any

from digitlab.runner.fingerprint import versions
from digitlab.settings import Settings, setting_text
from digitlab.site.commands import Built, commands
from digitlab.site.scorecard import is_studied, score

# What a classifier has if its notebook gave a bare accuracy.
NO_BASELINE = {
    "baseline": None,
    "balanced_accuracy": None,
    "beats_baseline": True,
    "is_constant": False,
}


def summarise(built: Built, digits: Built, complete: bool, digits_complete: bool) -> dict[str, Any]:
    classifiers, datasets = _classifiers(built), _datasets(built)
    sections = {job.section.name: results for job, results in built}
    return {
        "classifiers": classifiers,
        "axis_start": axis_start(classifiers),
        "datasets": datasets,
        "scorecard": score(sections) if any(map(is_studied, datasets)) else [],
        "settings": _settings(built),
        "commands": commands(built, complete),
        "digit_commands": commands(digits, digits_complete, built),
        "by_digit": _by_digit(digits),
        "one_class": class_name(sections.get("binary_ols", {})),
        "sections": sections,
        "auto": _what_auto_came_to(built),
        "path_hidden": any(job.public_settings != job.choice.values for job, _ in built),
        "versions": versions(),
        "notebooks": [(job.section, results["provenance"]) for job, results in built],
    }


def axis_start(classifiers: list[dict[str, Any]]) -> int:
    """Of a chart of accuracies, in per cent: the multiple of ten below all their intervals."""
    lowest = min((entry["interval"][0] for entry in classifiers), default=0)
    return min(90, 10 * math.floor(10 * lowest))


def class_name(results: dict[str, Any]) -> tuple[str, str] | None:
    """The word for a class, and the name of the one that these results are about."""
    if results.get("k") not in (data := results.get("data", {})).get("classes", ()):
        return None
    word = "digit" if is_studied(data) else "class"
    return word, data["class_names"][data["classes"].index(results["k"])]


def _by_digit(digits: Built) -> list[dict[str, Any]]:
    """A line for each digit's folder, with the results of its sections."""
    lines: dict[str, dict[str, Any]] = {}
    for job, results in digits:
        if name := class_name(results):
            line = lines.setdefault(job.folder, {"folder": job.folder, "name": name})
            line[job.section.name] = results
    return list(lines.values())


def _what_auto_came_to(built: Built) -> dict[str, str]:
    found: dict[str, Any] = {}
    for _, results in built:
        found |= {
            key: results[key] for key in ("block_size", "pooled_train_rows") if key in results
        }
        if data := results.get("data"):
            found |= {
                "label_column": data["label_source"],
                "pixel_range": data["pixel_range"],
                "image_size": data["side"],
                "max_rows": sum(data["class_counts"]),
                "prepare": bool(data["prepare"]),
                "transpose": data["transposed"],
            }
    return {key: setting_text(value) for key, value in found.items()}


def _classifiers(built: Built) -> list[dict[str, Any]]:
    """Best first. Those scored on the same rows share a group number."""
    entries = [
        NO_BASELINE | entry | {"section": job.section.name}
        for job, results in built
        for entry in results.get("classifiers", [])
    ]
    groups = list(dict.fromkeys(entry["rows_checksum"] for entry in entries))
    entries = [entry | {"group": groups.index(entry["rows_checksum"])} for entry in entries]
    return sorted(entries, key=lambda entry: -entry["accuracy"])


def _datasets(built: Built) -> list[dict[str, Any]]:
    """Usually one, with each of the ways in which sections split it."""
    datasets: dict[str, dict[str, Any]] = {}
    for job, results in built:
        if data := results.get("data"):
            entry = datasets.setdefault(data["checksum"], data | {"splits": {}})
            split = {"counts": data["split_counts"], "settings": results["settings"], "titles": []}
            split |= {"stratified": results.get("stratified"), "n_copies": results["n_copies"]}
            split = entry["splits"].setdefault(str(split["counts"]), split)
            split["titles"].append(job.section.title)
    return list(datasets.values())


def _settings(built: Built) -> dict[str, dict[str, list[str]]]:
    """Key → value → the sections that had it."""
    table: dict[str, dict[str, list[str]]] = {key: {} for key in Settings.model_fields}
    for job, results in built:
        for key, value in results["settings"].items():
            table.setdefault(key, {}).setdefault(setting_text(value), []).append(job.section.name)
    return {key: values for key, values in table.items() if values}
