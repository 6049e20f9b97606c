"""Reads our columns alike in every kind of result.

After the columns of a user's table they are text, with the values of a row's sites joined by `;`, and a name
that the user has taken has a prefix.
"""

import re

import polars as pl

_PREFIXES = re.compile(r"^(lysite_)*")
_SEARCHED = ("protein", "accession", "gene", "modification", "peptide", "variant")
_HIGHEST_COUNTS = {"probability": True, "fpr": False, "position": False}


def called(schema: pl.Schema) -> pl.Expr:
    """Whether any site of the row is called."""
    name = _ours(schema)["call"]
    call = pl.col(name)
    return (call.str.contains("true", literal=True) if schema[name] == pl.String else call).fill_null(False)


def searched(schema: pl.Schema) -> list[str]:
    """The columns that a text filter looks in."""
    return [name for plain, name in _ours(schema).items() if plain in _SEARCHED]


def sort_key(schema: pl.Schema, column: str) -> pl.Expr:
    """A row of several sites sorts by its strongest, or by its first position."""
    plain = _PREFIXES.sub("", column)
    values = pl.nth(schema.names().index(column))  # `col` would read some names as patterns
    if plain not in _HIGHEST_COUNTS or schema[column] != pl.String:
        return values
    numbers = values.str.split(";").cast(pl.List(pl.Float64), strict=False)
    return numbers.list.max() if _HIGHEST_COUNTS[plain] else numbers.list.min()


def _ours(schema: pl.Schema) -> dict[str, str]:
    """The last column of each name."""
    return {_PREFIXES.sub("", name): name for name in schema}
