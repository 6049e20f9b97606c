"""What the gateway does, whichever protocol asked."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from lysite.errors import LimitError, UsageError
from lysite.formats.fasta import read_fasta, usable_records
from lysite.formats.results import Chunk, Report, Results
from lysite.formats.text import Input, open_input
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Limits
from lysite.pipeline.stages import Aggregator
from lysite.pipeline.work import Work, run
from lysite.remote.query import Document, Submission, planner_of
from lysite.remote.transport import NamedProfile
from lysite_services.gateway.access import Access
from lysite_services.gateway.limits import Allowance, Slots
from lysite_services.gateway.settings import GatewaySettings
from lysite_services.runtime.settings import Settings

DEFAULT_PAGE_SIZE = 100
LARGEST_PAGE = 1000
_MOST_PIECES_KEPT = 4


class Gateway:
    """Calls block. Each protocol takes a slot first, since that must come before it reads a body."""

    def __init__(
        self,
        aggregator: Aggregator,
        settings: Settings,
        own_settings: GatewaySettings,
        *,
        exposed: bool,
        batches_in_flight: int,
    ) -> None:
        self.aggregator = aggregator
        self.settings = settings
        self.own_settings = own_settings
        self.access = Access(own_settings, exposed)
        self.requests = Slots(settings.max_in_flight, "requests", retry_after=1)
        self.streams = Slots(own_settings.max_streams, "streams", retry_after=5)
        self.request_limits = Allowance(
            settings.max_request_bytes,
            settings.max_request_rows,
            "Submit a job (POST /v1/jobs), or stream it (POST /v1/predict/stream, or StreamPredict).",
            limits_searches=True,
        )
        self.bulk_limits = Allowance(
            settings.max_job_bytes,
            settings.max_job_rows,
            "Split it into several streams or jobs, or run lysite on your own machine.",
        )
        self._batches_in_flight = batches_in_flight

    def answer(self, submission: Submission) -> AbstractContextManager[Results]:
        return self._results(submission, self.request_limits)

    def stream(self, submission: Submission) -> AbstractContextManager[Results]:
        return self._results(submission, self.bulk_limits)

    def profiles(self, document: Document) -> tuple[list[NamedProfile], Report]:
        report, records, residues = Report(), [], 0
        # A profile has a row for each residue, and the longest protein must fit.
        most_residues = max(self.request_limits.rows, self.settings.max_residues)
        allowance = self.request_limits._replace(advice="Ask for fewer proteins at a time.")
        with allowance.advising(), _open(document, allowance) as file:
            for record in usable_records(read_fasta(file, False, self.settings.max_residues), report):
                records.append(record)
                if (residues := residues + len(record.sequence)) > most_residues:
                    raise LimitError(f"The profiles would be over the limit of {most_residues:,} residues.")
            sequences = [record.sequence for record in records]
            self._check_searches(sequences)
        found = zip(records, self.aggregator.profiles(sequences), strict=True)
        return [NamedProfile(record.name, record.sequence, profile) for record, profile in found], report

    def models(self, page_size: int, page_token: str) -> tuple[list[ModelInfo], str]:
        """A page, and the token of the next if there is one."""
        if page_size < 0:
            raise UsageError("The page size cannot be negative.")
        size = min(page_size or DEFAULT_PAGE_SIZE, LARGEST_PAGE)
        later = sorted((m for m in self.aggregator.models() if m.name > page_token), key=lambda m: m.name)
        return later[:size], later[size - 1].name if len(later) > size else ""

    def describe(self, model: str) -> ModelInfo:
        return self.aggregator.describe(model)

    @contextmanager
    def plan(
        self, submission: Submission, model: ModelInfo, allowance: Allowance, report: Report
    ) -> Iterator[Iterator[Work]]:
        query, input, proteins = submission
        limits = Limits(self.settings.max_residues, allowance.rows)
        with ExitStack() as stack:
            file = stack.enter_context(_open(input, allowance))
            proteins_file = stack.enter_context(_open(proteins, allowance)) if proteins else None
            yield planner_of(query.analysis)(file, proteins_file, model, query.options, limits, report)

    @contextmanager
    def _results(self, submission: Submission, allowance: Allowance) -> Iterator[Results]:
        """A first pass, which scores nothing, finds bad input and checks the limits in time to refuse."""
        model, report = self.describe(submission.query.model), Report()
        with ExitStack() as files:
            with allowance.advising():
                plan = files.enter_context(self.plan(submission, model, allowance, report))
                kept, pieces = self._survey(plan, model.needs_profiles and allowance.limits_searches)
            if pieces > len(kept):
                files.close()
                plan = files.enter_context(self.plan(submission, model, allowance, Report()))
            else:
                plan = iter(kept)
            done = 0

            def chunks() -> Iterator[Chunk]:
                nonlocal done
                for chunk in run(plan, self.aggregator, min(pieces, self._batches_in_flight)):
                    done += 1
                    yield chunk

            yield Results(chunks(), report, lambda: done / pieces)

    def _survey(self, plan: Iterator[Work], check_searches: bool) -> tuple[list[Work], int]:
        """The pieces, if they are so few that memory stays flat, and their number."""
        kept: list[Work] = []
        sequences: set[str] = set()
        pieces = 0
        for pieces, work in enumerate(plan, 1):
            kept = [*kept, work] if pieces <= _MOST_PIECES_KEPT else []
            if check_searches:
                sequences.update(work.sequences)
        self._check_searches(list(sequences))
        return kept, pieces

    def _check_searches(self, sequences: Sequence[str]) -> None:
        most = self.settings.max_request_searches
        if len(sequences) > most and (searches := self.aggregator.count_new_searches(sequences)) > most:
            raise LimitError(f"{searches:,} proteins need a new PSI-BLAST search; the limit is {most}.")


def _open(document: Document, allowance: Allowance) -> AbstractContextManager[Input]:
    return open_input(document.rewound(), document.name, allowance.bytes)
