"""Which of the sections that were asked for are out of date, and why."""

from collections.abc import Collection, Sequence

from digitlab.runner.folder import Folder, Record
from digitlab.runner.plan import Job


def asked_for(jobs: Sequence[Job], names: Collection[str], every_digit: bool) -> list[Job]:
    asked = [j for j in jobs if (j.k is not None) == every_digit and j.section.name in names]
    # The report's own page for a digit is the same as the one in that digit's folder.
    twins = {job.fingerprint for job in asked if every_digit}
    return asked + [job for job in jobs if job.k is None and job.fingerprint in twins]


def checked_records(jobs: Sequence[Job], folder: Folder) -> dict[str, Record]:
    """What the folder has of these jobs, each marked as current or not."""
    records = {}
    for job in jobs:
        if record := folder.ledger.records.get(job.key):
            is_current = record.fingerprint == job.fingerprint and not folder.damaged(record)
            records[job.key] = record.model_copy(update={"current": is_current})
    return records


def shows_unwanted_solutions(job: Job, record: Record) -> bool:
    """Was its page built with solutions, which are now to be left out?"""
    setting = "setting solutions"
    has_changed = setting in record.inputs and record.inputs[setting] != job.inputs.get(setting)
    return has_changed and job.choice.values.get("solutions") is False


def why_stale(job: Job, record: Record | None, force: bool) -> str | None:
    """In a few words. None if its page can stand."""
    if force:
        return "forced"
    if record is None:
        return "not built before"
    if record.fingerprint != job.fingerprint:
        changed = [name for name, sha in job.inputs.items() if record.inputs.get(name) != sha]
        if not record.inputs or "digitlab" in changed:
            return "digitlab changed"
        names = ", ".join(name.removeprefix("setting ") for name in changed[:3] or ["its inputs"])
        return f"{names}{' and more' * (len(changed) > 3)} changed"
    if not job.section.is_reusable:
        return "its inputs are not declared"
    return None if record.current else "a file of it was missing or altered"
