"""Merging shards, or any runs of one profile, into one run file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from audit_spider.errors import InputError
from audit_spider.runs import files, rejudge
from audit_spider.store import merge as rows
from audit_spider.store.runfile import RunFile


def _meta(path: Path) -> dict[str, Any]:
    with RunFile.open(path) as run:
        keys = [key for (key,) in run.db.execute("SELECT key FROM meta")]
        return {key: run.meta(key) for key in keys}


def _shards(meta: dict[str, Any]) -> list[list[int]]:
    return meta.get("shards") or ([shard] if (shard := meta["identity"]["--shard"]) else [])


def merge(sources: Sequence[Path], output: Path) -> list[str]:
    """Returns the shards, as I/N, that are still missing."""
    with files.locked(output):
        fresh = files.is_new(output)
        metas = [_meta(path) for path in ([] if fresh else [output]) + list(sources)]
        for name in ("profile", "--owner", "--contract"):
            if len({meta["identity"][name] for meta in metas}) > 1:
                raise InputError(
                    f"these runs differ in their {name}, so their rates cannot be mixed"
                )
        if fresh:
            with files.replacing(output) as scratch, RunFile.create(scratch) as run:
                run.set_meta(**metas[0])
        shards = sorted({(part, of) for meta in metas for part, of in _shards(meta)})
        counts = {of for _, of in shards}
        missing = [
            f"{n}/{of}" for of in counts for n in range(1, of + 1) if (n % of, of) not in shards
        ]
        one_list = len({meta["identity"]["list"] for meta in metas}) == 1
        identity = metas[0]["identity"] | {"--shard": missing or None}
        with RunFile.open(output, write=True) as run:
            for path in sources:
                if path.resolve() != output.resolve():
                    rows.absorb(run, path)
            run.set_meta(
                identity=identity if one_list else identity | {"list": "merged"},
                source=metas[0]["source"] if one_list else "several merged lists",
                shards=shards,
                started=min(meta["started"] for meta in metas),
                finished=max(meta.get("finished") or "" for meta in metas) or None,
            )
            if any(_judged_by(meta) != _judged_by(metas[0]) for meta in metas):
                rejudge.rejudge(run, run.config)
        return missing


def _judged_by(meta: dict[str, Any]) -> list[Any]:
    return [meta["versions"], meta["checks"], meta["config"]["agents"], meta["config"]["ignores"]]
