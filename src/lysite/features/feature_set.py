"""The columns that a model reads, and how to compute them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lysite.arrays import Arrays, Floats, Indices, Matrix
from lysite.errors import InputError
from lysite.features.columns import Features, write_columns
from lysite.features.registry import Encoding, Stage, find_encoding
from lysite.sequences.sites import SiteBatch

STAGES: tuple[Stage, ...] = ("windowing", "evolution")


@dataclass(frozen=True, eq=False)
class Block:
    """Chosen columns of one encoding, optionally scaled as `(value - low) / span`."""

    encoding: Encoding
    columns: Indices
    state: Arrays = field(default_factory=dict)
    low: Floats | None = None
    span: Floats | None = None


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Blocks side by side. Those of windowing come first, so that the stages' results simply join."""

    width: int
    blocks: tuple[Block, ...]

    def __post_init__(self) -> None:
        if self.width % 2 == 0:
            raise ValueError("a window needs an odd width to have a centre")
        stages = [block.encoding.stage for block in self.blocks]
        if stages != sorted(stages, key=STAGES.index):
            raise ValueError("windowing encodings must come before evolutionary ones")

    @classmethod
    def of(cls, names: Sequence[str], width: int) -> "FeatureSet":
        """Every column of these encodings, unscaled and unfitted."""
        encodings = sorted(map(find_encoding, names), key=lambda found: STAGES.index(found.stage))
        return cls(
            width, tuple(Block(found, np.arange(len(found.column_names(width)))) for found in encodings)
        )

    def __len__(self) -> int:
        return sum(len(block.columns) for block in self.blocks)

    def column_names(self) -> list[str]:
        names = [block.encoding.column_names(self.width) for block in self.blocks]
        return [
            labels[column]
            for block, labels in zip(self.blocks, names, strict=True)
            for column in block.columns
        ]

    def of_stage(self, stage: Stage) -> "FeatureSet":
        return FeatureSet(self.width, tuple(block for block in self.blocks if block.encoding.stage == stage))

    @property
    def needs_profiles(self) -> bool:
        return any(block.encoding.needs == "profile" for block in self.blocks)

    @property
    def needs_proteins(self) -> bool:
        return any(block.encoding.needs != "window" for block in self.blocks)

    def compute(self, sites: SiteBatch) -> Matrix:
        if self.needs_proteins and not sites.whole_proteins:
            raise InputError("These encodings need whole proteins, not windows.")
        sites = sites.with_width(self.width)
        return self.assemble([block.encoding(sites, block.state) for block in self.blocks])

    def assemble(self, features: Sequence[Features]) -> Matrix:
        """Select, scale and join each block's features: bytes if all of them are, else float32."""
        pairs = list(zip(self.blocks, features, strict=True))
        all_bytes = all(values.dtype == np.uint8 and block.low is None for block, values in pairs)
        matrix = np.empty((features[0].shape[0], len(self)), np.uint8 if all_bytes else np.float32, order="F")
        start = 0
        for block, values in pairs:
            out = matrix[:, start : start + len(block.columns)]
            write_columns(values, block.columns, out)
            if block.low is not None:
                out -= block.low
                out /= block.span
            start += len(block.columns)
        return matrix
