"""Tables and variants against FASTA, by the rate for each site scored, on one thread."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.harness import LYSITE, Bench, Figure, count_lysines, run_process
from benchmarks.records import read_records
from lysite.formats.fasta import Record
from lysite.sequences.alphabet import AMINO_ACIDS

ROWS = 100_000
RUNS = 4
VARIANTS = 10_000
RUNS_TIMED = 5  # since a difference of two short times is noisy
OTHER_COLUMNS = 50  # as many as DIA-NN's report has
TASK = ["--species", "human", "--modification", "malonylation", "--threads", 1]


def write_tables(records: list[Record], folder: Path) -> dict[str, Path]:
    """Distinct sites in random order, which leaves the least to share between rows."""
    chance = random.Random(0)
    lysines = [
        (record, at) for record in records for at, residue in enumerate(record.sequence) if residue == "K"
    ]
    plain = ["protein\tposition"]
    report = ["Protein.Group\tModified.Sequence" + "".join(f"\tValue.{n}" for n in range(OTHER_COLUMNS))]
    values = "".join(f"\t{chance.random():.6f}" for _ in range(OTHER_COLUMNS))
    for record, at in chance.sample(lysines, 2 * ROWS):
        name, sequence = record.name, record.sequence
        before, after = sequence[max(0, at - 8) : at + 1], sequence[at + 1 : at + 9]
        if len(plain) <= ROWS and sequence.find(before + after) == sequence.rfind(before + after):
            plain.append(f"{name}\t{at + 1}")
            report.append(f"{name}\t{before}(UniMod:747){after}{values}")

    # A real report lists each precursor once for every run.
    runs = [report[0], *(row for row in report[1 : ROWS // RUNS + 1] for _ in range(RUNS))]

    variants = []
    for record in chance.choices(records, k=VARIANTS):
        name, sequence = record.name, record.sequence
        at = chance.choice([at for at, residue in enumerate(sequence) if residue in AMINO_ACIDS])
        variants.append(
            f"{name} {sequence[at]}{at + 1}{chance.choice(AMINO_ACIDS.replace(sequence[at], ''))}"
        )

    paths = {}
    for kind, lines in {"plain": plain, "report": report, "runs": runs, "variants": variants}.items():
        paths[kind] = folder / f"{kind}.tsv"
        paths[kind].write_text("\n".join(lines) + "\n")
    return paths


def write_fasta(records: list[Record], lysines: int, path: Path) -> Path:
    """The first records, until they have that many lysines."""
    with path.open("w") as stream:
        for record in records:
            if lysines > 0:
                stream.write(f">{record.header}\n{record.sequence}\n")
                lysines -= record.sequence.count("K")
    return path


def count_scores(path: Path) -> int:
    """A lysine near a variant is scored with and without it."""
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    columns = [header.index("reference_probability"), header.index("probability")]
    return sum(bool(row[column]) for row in rows for column in columns)


def measure(bench: Bench) -> Iterator[Figure]:
    fasta, output = bench.proteome("human"), bench.scratch / "scored.tsv"
    records = read_records(fasta)
    tables = write_tables(records, bench.scratch)

    def timed(*arguments: object) -> float:
        return run_process([*LYSITE, *arguments, *TASK], RUNS_TIMED, output).seconds

    # Starting takes as long for any input, and would weigh most on the smallest.
    first = write_fasta(records, 1, bench.scratch / "first.fasta")
    fasta_start, fasta_seconds, lysines = (
        timed("predict", first),
        timed("predict", fasta),
        count_lysines(fasta),
    )

    def start_of(command: str, table: Path) -> float:
        """The same command on the table's first row, and only that row's protein."""
        head = table.read_text().splitlines(keepends=True)[: 1 if command == "variants" else 2]
        (row := bench.scratch / "row.tsv").write_text("".join(head))
        named = [record for record in records if record.name == head[-1].split()[0]]
        return timed(command, row, "--proteins", write_fasta(named, 1, bench.scratch / "named.fasta"))

    @cache
    def as_fasta(sites: int) -> float:
        return timed("predict", write_fasta(records, sites, bench.scratch / "as-many.fasta"))

    def compared(work: str, command: str, table: Path) -> Iterator[Figure]:
        start, seconds = start_of(command, table), timed(command, table, "--proteins", fasta)
        sites, unit = count_scores(output) if command == "variants" else ROWS, "of predict's rate"
        net = sites / (seconds - start) / (lysines / (fasta_seconds - fasta_start))
        yield Figure(f"{work}, less start-up", net, unit, at_least=0.5)
        yield Figure(f"{work}, whole process", sites / seconds / (lysines / fasta_seconds), unit)
        yield Figure(
            f"{work}, whole process, against FASTA of as many sites", as_fasta(sites) / seconds, unit
        )

    yield from compared("100,000 rows of protein and position", "predict", tables["plain"])
    yield from compared(f"100,000 rows of DIA-NN, {RUNS} runs", "predict", tables["runs"])
    yield from compared("100,000 rows of DIA-NN, no site twice", "predict", tables["report"])
    yield from compared("10,000 variants", "variants", tables["variants"])
