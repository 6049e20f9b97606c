"""Mutates text a word or a cell at a time. Tables are slow to read, so each try has to count."""

import re
from random import Random

_PIECES = (re.compile(rb"[^\t,\r\n<>]+"), re.compile(rb"[A-Za-z]+|[0-9]+|[^\w\s]"))
AWKWARD = (
    *("", " ", "\t", "\n", "\r", "\0", '"', "'", ",", ";", ";;", "|", "-", "_", "*", ".", "#", ">", "\\"),
    *("0", "-1", "1", "4", "1e9", "1.5", "NaN", "inf", "null", "2147483648", "4294967297"),
    *("9223372036854775807", "-9223372036854775808", "9" * 30, "9" * 5000, "K0", "K4;K10", "K999999999"),
    *("(", ")", "[", "]", "()", "[]", "{}", "K(", "K[+42.0106]", "K(1)", "K[+1e999]", "^.*$", "K" * 70),
    *("\u00e9", "\u00df", "\u0130", "\u0663", "\u00b2", "\u212a", "\u00a0", "\u0085", "\u2028", "\ufeff"),
    *("\U0001f9ec", "row", "protein", "position", "note", "lysite_position"),
)


def mutate(data: bytes, random: Random) -> bytes:
    """Replaces or extends a few pieces, with an awkward value or with another piece."""
    for _ in range(random.randint(1, 4)):
        if not (pieces := list(random.choice(_PIECES).finditer(data))):
            break
        piece = random.choice(pieces)
        new = random.choice(AWKWARD).encode() if random.random() < 0.8 else random.choice(pieces)[0]
        new = random.choice([new, new, piece[0] + new, new + piece[0]])
        data = data[: piece.start()] + new + data[piece.end() :]
    return data
