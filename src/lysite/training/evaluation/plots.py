"""An evaluation on one page: AUCs with their intervals, ROC, precision-recall and calibration."""

import io
from typing import TYPE_CHECKING, Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lysite.training.evaluation import metrics

if TYPE_CHECKING:
    from lysite.training.evaluation.report import Evaluation, TaskReport

_AUCS = {
    "auc": ("pooled", "o"),
    "within_protein_auc": ("within protein", "s"),
    "detectable_auc": ("detectable", "^"),
}
_GUIDE: dict[str, Any] = {"color": "0.7", "linestyle": ":", "linewidth": 1, "zorder": 0}


def draw(evaluation: "Evaluation", format: str) -> bytes:
    """A task's predictor for bare windows is drawn only where there is no other."""
    tasks = [task for task in evaluation.tasks if not task.predictions.windows_only] or evaluation.tasks
    figure = Figure(figsize=(11, 9), layout="constrained")
    figure.suptitle(evaluation.caption, fontsize="medium", wrap=True, parse_math=False)
    aucs, roc, precision, calibration = figure.subplots(2, 2).flat
    for place, task in enumerate(tasks):
        colour = colormaps["tab20"](place * 2 % 20 + place // 10 % 2)  # the dark shades first
        labels, probability = task.predictions.modified, task.predictions.probability
        _draw_aucs(aucs, task, place, colour)
        roc.plot(*metrics.roc_curve(labels, probability), color=colour)
        precision.step(*metrics.precision_recall_curve(labels, probability), color=colour)
        calibration.plot(*metrics.calibration_curve(labels, probability), ".-", color=colour)

    aucs.set_yticks(range(len(tasks)), [str(task.predictions.task) for task in tasks])
    aucs.set(title="AUC", ylim=(len(tasks) - 0.5, -0.5))
    aucs.axvline(0.5, **_GUIDE)
    keys = [aucs.plot([], marker, color="0.3", label=label)[0] for label, marker in _AUCS.values()]
    aucs.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.06), ncols=3, frameon=False)
    roc.set(title="ROC", xlabel="False positive rate", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.01))
    precision.set(
        title="Precision-recall", xlabel="Sensitivity", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01)
    )
    top = 1.05 * max(calibration.dataLim.x1, calibration.dataLim.y1, 0.01)
    calibration.set(
        title="Calibration, by tenths of the lysines",
        xlabel="Mean probability",
        ylabel="Share modified",
        xlim=(0, top),
        ylim=(0, top),
    )
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], **_GUIDE)
    image = io.BytesIO()
    figure.savefig(image, format=format, dpi=120)
    return image.getvalue()


def _draw_aucs(axes: Axes, task: "TaskReport", place: int, colour: tuple[float, ...]) -> None:
    for shift, (name, (_, marker)) in enumerate(_AUCS.items(), start=-1):
        value, low, high = task.estimates[name]
        height = place + 0.25 * shift
        axes.plot([low, high], [height, height], color=colour, linewidth=1)
        axes.plot(value, height, marker, color=colour, markersize=4)
