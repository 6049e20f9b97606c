"""The steps that `train` and `evaluate` share. What can fail is checked before the long work starts."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from lysite.cli.console import progress, say
from lysite.cli.output import refuse_to_overwrite, tidy_on_sigterm, write_bytes
from lysite.cli.tables import print_json, print_table
from lysite.cli.training_progress import training_progress
from lysite.concurrency import Cancellation
from lysite.errors import OutputError, UsageError
from lysite.evolution.opening import open_profiles
from lysite.evolution.source import ProfileSource
from lysite.features.feature_set import FeatureSet
from lysite.formats.results import Report
from lysite.models.model import Model
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.options import Options
from lysite.pipeline.session import Resources, local_store
from lysite.training import learners
from lysite.training.dataset import Dataset
from lysite.training.evaluation.predictions import from_held_out, from_model
from lysite.training.evaluation.report import COLUMNS, Evaluation, renderer
from lysite.training.run import Run, digest
from lysite.training.site_table import SiteTable, read_site_table

if TYPE_CHECKING:  # `evaluate --model` works without the `train` extra
    from lysite.training.held_out import HeldOut
    from lysite.training.recipes.types import Recipe


def check_outputs(bundle: Path | None, reports: Sequence[Path], inputs: Sequence[Path | None]) -> None:
    for report in reports:
        renderer(report)
    if bundle and bundle.resolve() in {report.resolve() for report in reports}:
        raise UsageError(f"{bundle} is named for both the model and a report.")
    for path in filter(None, (bundle, *reports)):
        refuse_to_overwrite(path, *inputs)
        if path.is_dir():
            raise OutputError(f"Cannot write {path}: it is a folder.")
        if path.is_file() or not path.exists():  # a pipe or a device needs no room beside it
            try:
                tempfile.TemporaryFile(dir=path.resolve().parent).close()
            except OSError as error:
                raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def prepare_recipe(name: str, search: str, resources: Resources) -> tuple["Recipe", ProfileSource | None]:
    """The recipe, with its libraries loaded, and its source of profiles if it needs one."""
    from lysite.training.profiles import required_source
    from lysite.training.recipes import find_recipe

    recipe = find_recipe(name, search)
    for member in recipe.members:
        learners.learner(member.kind)
    if not FeatureSet.of(recipe.encodings, recipe.width).needs_profiles:
        return recipe, None
    source = open_profiles(resources.database, resources.profiles, resources.thread_count())
    return recipe, required_source(source)


def read_table(
    sites: Path, proteins: Path | None, window_width: int, options: Options, report: Report
) -> SiteTable:
    """Skipped rows are named at the end, which may be hours away, or never come for want of them."""
    table = read_site_table(sites, proteins, options, report).without_narrow_windows(window_width)
    if report.skipped:
        say(f"Rows that cannot be used: {report.skipped:,}. The first is {report.problems[0]}.")
    return table


def split_into_folds(table: SiteTable, folds: Path | None, seed: int, threads: int | None) -> Dataset:
    from lysite.training.engine import FEWEST_SITES, without_thin_tasks

    table = table.without_small_tasks(FEWEST_SITES)
    if folds is None and table.proteins:
        say(f"Finding families among {table.rows['protein'].n_unique():,} proteins")
    with tidy_on_sigterm(), progress("Making folds"):
        dataset = table.in_folds(folds, seed, threads)
    return without_thin_tasks(dataset)


@contextmanager
def cancelled_on_exit() -> Iterator[None]:
    """Leaving early, as on Ctrl-C or SIGTERM, ends any searches still running on other threads."""
    with tidy_on_sigterm(), Cancellation().active() as cancellation:
        try:
            yield
        finally:
            cancellation.cancel()


@contextmanager
def resumable_run(
    dataset: Dataset, recipe: "Recipe", seed: int, threads: int | None, checkpoints: Path | None
) -> Iterator[Run]:
    """The same command, after an interruption, finds the steps that were finished."""
    name = digest((dataset.checksums(), recipe.name, recipe.effort, seed))[:16]
    folder = checkpoints or platformdirs.user_cache_path("lysite") / "checkpoints" / name
    with cancelled_on_exit(), training_progress() as report:
        yield Run(seed, threads, folder, report)
    if checkpoints is None:
        shutil.rmtree(folder, ignore_errors=True)


def judge_held_out(
    held_out: Sequence["HeldOut"], recipe: "Recipe", options: Options, seed: int
) -> Evaluation:
    predictions = [from_held_out(each, options) for each in held_out]
    return Evaluation.of(
        f"The recipe {recipe.name}, on held-out folds", predictions, options, "families", seed
    )


def judge_model(
    model: Model, dataset: Dataset, options: Options, resources: Resources, seed: int
) -> Evaluation:
    threads = resources.thread_count()
    source = (
        open_profiles(resources.database, resources.profiles, threads) if model.info.needs_profiles else None
    )
    with cancelled_on_exit(), training_progress("Scoring") as report:
        predictions = from_model(
            model, LocalAggregator.in_process(local_store(), source), dataset, options, threads, report
        )
    subject = f"The model {model.info.label()}, on proteins that it was not trained on"
    return Evaluation.of(subject, predictions, options, "proteins", seed)


def present(evaluation: Evaluation, reports: Sequence[Path], as_json: bool) -> None:
    for path in reports:
        write_bytes([renderer(path)(evaluation)], path)
    if as_json:
        print_json(evaluation.as_json())
    else:
        say(evaluation.caption)
        print_table(COLUMNS, evaluation.rows())
