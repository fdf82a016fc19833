"""A summary as LaTeX that needs no package, in any font encoding."""

import re
from collections.abc import Iterator, Sequence

from lagwise._results.summary import Summary, Table

#: A plain ``tabular`` cannot break, so one that would leave the page is cut into several. Widths are in points.
MOST_ROWS, MOST_WIDTH = 32, 430

# pdfLaTeX stops at these characters, so they become mathematics, or the Latin letters that they look like.
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SIGNS = "Delta leq geq neq approx infty surd partial"
_MATHEMATICS = (
    dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", ("\\" + name for name in _GREEK.split()), strict=True))
    | dict(zip("∆≤≥≠≈∞√∂", ("\\" + name for name in _SIGNS.split()), strict=True))
    | {char: f"{{}}_{digit}" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {char: f"{{}}^{digit}" for digit, char in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {"\N{MINUS SIGN}": "-", "\N{SUPERSCRIPT MINUS}": "{}^-"}
)
_ESCAPES = str.maketrans(
    {char: f"${formula}$" for char, formula in _MATHEMATICS.items()}
    | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))  # noqa: RUF001
    | dict.fromkeys(map(chr, range(32)), " ")
    | {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # the \\ of the row before would take them as arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
#: The first of two characters that TeX would join into a dash or a quotation mark.
_LIGATURE = re.compile(r"([-',])(?=\1)")

_DIGITS = r"\d+\.?\d*(?:e[-+]\d+)?"
#: A number as `figure` and `probability` write it, perhaps in brackets or starred.
_NUMBER = re.compile(rf"(?:\* |[(<])?-?{_DIGITS}\)?")
#: The parts of an equation that cannot be labels: polynomials in the backshift, and signs with their numbers.
_FORMULA = re.compile(rf"(\(1(?: [-+] (?:{_DIGITS} )?B(?:\^\d+)?)+\)(?:\^\d+)?| [-+] {_DIGITS}| = )")


def to_latex(summary: Summary) -> str:
    """Set the title, the facts, the tables and the notes, flush left and with space between them."""
    facts = "; ".join(f"{_text(label)}:~{_value(value)}" for label, value in summary.facts)
    heads = [rf"\textbf{{{_text(summary.title)}}}", facts]
    parts = [
        r"\begin{flushleft}\setlength{\parskip}{1.5ex}\renewcommand{\arraystretch}{1.2}\interlinepenalty=10000",
        *(head + r"\par\nopagebreak" for head in heads if head),
        *(_tabular(piece) for table in summary.tables for piece in _pieces(table)),
        *map(_note, summary.notes),
        r"\end{flushleft}",
    ]
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    return _LIGATURE.sub(r"\1\\/", text.translate(_ESCAPES)).replace(r"\textless{}=", r"$\leq$")


def _mathematics(formula: str) -> str:
    formula = re.sub(r"\^(\d+)", r"^{\1}", formula).replace("* ", r"{}^*\,")
    return "$" + re.sub(r"e([-+]\d+)", lambda power: rf" \times 10^{{{int(power[1])}}}", formula) + "$"


def _value(text: str) -> str:
    """Set a number as mathematics, for its minus sign and its power of ten, and anything else as text."""
    return _mathematics(text) if _NUMBER.fullmatch(text) else _text(text)


def _note(note: str) -> str:
    if not note.endswith(" e[t]"):
        return _text(note)
    parts = _FORMULA.split(note)
    # The empty groups give a sign at either end the space that it has between two terms.
    return "".join(_mathematics(f"{{}}{part}{{}}") if i % 2 else _text(part) for i, part in enumerate(parts))


def _pieces(table: Table) -> Iterator[Table]:
    """Cut a table to fit a page. Each piece repeats the header and the labels."""
    caption, continued = table.caption, f"{table.caption}, continued" if table.caption else "Continued"
    for columns in _column_groups(table):
        header, *rows = ([line[column] for column in (0, *columns)] for line in (table.header, *table.rows))
        for group in _row_groups(rows):
            yield Table(caption, header, group)
            caption = continued


def _width(cell: str) -> float:
    """Estimate a cell's width in 10-point type, with the gap beside it. A power of ten is wider than its ``e``."""
    return 12 + (5 * len(cell) + 20 * ("e" in cell) if _NUMBER.fullmatch(cell) else 4.6 * len(cell))


def _column_groups(table: Table) -> Iterator[range]:
    columns = zip(table.header, *table.rows, strict=True)
    widths = [max(map(_width, column)) for column in columns]
    start = 1
    for column in range(2, len(widths)):
        if widths[0] + sum(widths[start : column + 1]) > MOST_WIDTH:
            yield range(start, column)
            start = column
    yield range(start, len(widths))


def _row_groups(rows: Sequence[Sequence[str]]) -> Iterator[Sequence[Sequence[str]]]:
    """Cut only before a label: a row with none holds the standard errors of the row above."""
    start = 0
    for row, cells in enumerate(rows):
        if row - start >= MOST_ROWS and cells[0]:
            yield rows[start:row]
            start = row
    yield rows[start:]


def _tabular(table: Table) -> str:
    def row(cells: Sequence[str]) -> str:
        return " & ".join([_text(cells[0]), *map(_value, cells[1:])]) + r" \\"

    caption = [_text(table.caption) + r"\\*[0.5ex]"] if table.caption else []
    header = " & ".join(map(_text, table.header)) + r" \\"
    start = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    return "\n".join(
        [*caption, start, r"\hline", header, r"\hline", *map(row, table.rows), r"\hline", r"\end{tabular}"]
    )
