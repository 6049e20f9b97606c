"""Slow definitions of the encodings, on strings, that share no code with the real ones."""

from itertools import product

from Bio.Align import substitution_matrices

from lysite.features.families import scales
from lysite.sequences.tables import read_table

ACIDS = "ACDEFGHIKLMNPQRSTVWY"
LETTERS = ACIDS + "_"
GROUPS = ["IMLVAG", "WYF", "HRK", "ED", "QNPCTS_"]
CLASSES = ["VGA_", "PFLI", "STMY", "WQNH", "RK", "ED", "C"]
KMAL_SP_SCALES = (
    "JOND750101 GRAR740102 CHAM820101 WOLR810101 PONP800107 KLEP840101 FASG760101 FASG760104 FASG760105 "
    "FASG760102 FASG760103 HUTJ700103 HUTJ700101 HUTJ700102"
)
_BLOSUM62 = substitution_matrices.load("BLOSUM62")
BLOSUM62 = {(a, b): 0 if "_" in a + b else int(_BLOSUM62[a][b]) for a in LETTERS for b in LETTERS}


def window(protein, position, width):
    places = range(position - width // 2, position + width // 2 + 1)
    return "".join(protein[i] if 0 <= i < len(protein) and protein[i] in ACIDS else "_" for i in places)


def flanks(window):
    return window[: len(window) // 2] + window[len(window) // 2 + 1 :]


def word_counts(window, groups, length, gap=0):
    numbers = [next(i for i, group in enumerate(groups) if letter in group) for letter in window]
    words = [tuple(numbers[start :: gap + 1][:length]) for start in range(len(window))]
    return [words.count(word) for word in product(range(len(groups)), repeat=length)]


def divided(counts, by=sum):
    total = by(counts) or 1
    return [count / total for count in counts]


def per_residue(residues, table, names):
    rows = read_table(table, names)
    return [0 if letter == "_" else row[ACIDS.index(letter)] for letter in residues for row in rows]


def quasi_sequence_order(window):
    residues = [ACIDS.index(letter) for letter in window if letter != "_"]
    values = []
    for name in ("schneider_wrede", "grantham"):
        distance = read_table(name, ACIDS)
        tau = [
            sum(distance[a][b] ** 2 for a, b in zip(residues, residues[d:], strict=False))
            for d in range(1, 13)
        ]
        total = 1 + 0.1 * sum(tau)
        values += [window.count(letter) / total for letter in ACIDS] + [0.1 * t / total for t in tau]
    return values


def grouped_weight(window):
    lengths = [max(1, int(j * len(window) / 11 + 0.5)) for j in range(1, 12)]
    assert len(window) != 25 or lengths == [2, 5, 7, 9, 11, 14, 16, 18, 20, 23, 25]
    tracks = ["AFGILMPVW" + other for other in ("CNQSTY", "KHR", "DE")]
    return [sum(letter in track for letter in window[:n]) / n for track in tracks for n in lengths]


OF_WINDOW = {
    "NRF": lambda w: [LETTERS.index(letter) / 10 for letter in flanks(w)],
    "NUM": lambda w: [LETTERS.index(letter) + 1 for letter in flanks(w)],
    "BINA": lambda w: [letter == other for letter in w for other in LETTERS],
    "AAC": lambda w: [w.count(letter) / len(w) for letter in LETTERS],
    "DPC": lambda w: divided(word_counts(w, LETTERS, 2)),
    "CTF": lambda w: divided(word_counts(w, CLASSES, 3), by=max),
    "GDPC": lambda w: divided(word_counts(w, GROUPS, 2)),
    "GTPC": lambda w: divided(word_counts(w, GROUPS, 3)),
    "CKSAAGP": lambda w: [share for gap in range(6) for share in divided(word_counts(w, GROUPS, 2, gap))],
    "AAI": lambda w: per_residue(w, "aaindex", scales.REPRESENTATIVE_SCALES),
    "AAINDEX": lambda w: per_residue(flanks(w), "aaindex", KMAL_SP_SCALES.split()),
    "Zscale": lambda w: per_residue(w, "zscales", ["z1", "z2", "z3", "z4", "z5"]),
    "BLOS": lambda w: [BLOSUM62[letter, other] for letter in w for other in ACIDS],
    "QSO": quasi_sequence_order,
    "EBGW": grouped_weight,
}


def logo(window, training):
    def frequency(place, label):
        column = [flanks(other)[place] for other, found in training if found == label]
        return column.count(flanks(window)[place]) / len(column)

    return [0 if a == "_" else frequency(i, True) - frequency(i, False) for i, a in enumerate(flanks(window))]


def neighbours(window, training):
    def distance(other):
        scaled = [(BLOSUM62[pair] + 4) / 15 for pair in zip(window, other, strict=True)]
        return round(1 - sum(scaled) / len(window), 9)

    ranked = sorted((distance(other), label) for other, label in training)
    shares = []
    for k in (min(2**power, len(ranked)) for power in range(1, 8)):
        nearer = [label for found, label in ranked if found < ranked[k - 1][0]]
        tied = [label for found, label in ranked if found == ranked[k - 1][0]]
        shares.append((sum(nearer) + (k - len(nearer)) * sum(tied) / len(tied)) / k)
    return shares


def summed_profile(protein, position, width, profile, keep):
    near = [i for i in range(len(protein)) if abs(i - position) <= width // 2]
    return [
        sum(profile[i][column] for i in near if protein[i] == residue and keep(profile[i][column]))
        for residue in ACIDS
        for column in range(20)
    ]
