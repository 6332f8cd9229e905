"""A comparison in words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

from ..graph import Operator
from ..model import Model
from .causes import MOST_SUSPECTS, Cause
from .layout import joined, quoted, table

if TYPE_CHECKING:
    from .compare import Difference

# The operator that writes a tensor (None for an input), where theirs came from, and the verdict.
Row: TypeAlias = "tuple[Operator | None, str, Difference | None]"
MOST_SKIPPED, MOST_ROWS, ROWS_AROUND = 5, 16, 3


def report(
    model: Model,
    runtime: str,
    rows: Sequence[Row],
    skipped: Sequence[str],
    suspects: Sequence[Operator],
    causes: Sequence[Cause],
    runtimes: Sequence[str],
) -> str:
    """The table of tensors, then the first difference and its causes."""
    checked = sum(op is not None for op, _, _ in rows)
    lines = [f"Compared {checked} of {len(model.operators)} operators with {runtime}:"]
    cells = (
        (op.index if op else "", op.kind if op else "input", source, _verdict(difference))
        for op, source, difference in rows
    )
    lines += _abridged(table(cells, "><<<"), [found is not None for _, _, found in rows])
    if skipped:
        more = [f"{len(skipped) - MOST_SKIPPED} more"] * (len(skipped) > MOST_SKIPPED)
        names = joined([*map(quoted, skipped[:MOST_SKIPPED]), *more])
        lines.append(f"Skipped, as no operator's output goes by the name: {names}")

    op, first = next(((op, found) for op, _, found in rows if found), (None, None))
    if first is None:
        return "\n".join([*lines, "", "Every value is equal."])
    where = f"{op}, which writes {quoted(op.output.name)}" if op else "the input"
    lines += ["", f"First difference: {where}."]
    lines += [f"At {first.at} yours is {first.theirs}, and {runtime} has {first.ours}.", ""]
    if op is None:
        lines.append("The two runs began from different inputs. Pass your own input as INPUT.")
    else:
        lines += _diagnosis(suspects, causes, first.size)
    if runtimes:
        lines.append(f"All of your tensors equal those of {joined(runtimes)}.")
    return "\n".join(lines)


def _abridged(lines: list[str], differs: Sequence[bool]) -> list[str]:
    """A long table keeps only the rows around the first difference."""
    if len(lines) <= MOST_ROWS:
        return lines
    first = differs.index(True) if any(differs) else len(lines)
    start, end = max(first - ROWS_AROUND, 0), first + 1 + ROWS_AROUND
    before = [f"  ... {start} equal"] * (start > 0)
    after = [f"  ... {len(lines) - end} more, {sum(differs[end:])} different"] * (end < len(lines))
    return [*before, *lines[start:end], *after]


def _verdict(found: "Difference | None") -> str:
    if found is None:
        return "equal"
    verb = "differs, by" if found.count == 1 else "differ, by at most"
    return f"{found.count} of {found.size} {verb} {found.largest:.6g}"


def _diagnosis(suspects: Sequence[Operator], causes: Sequence[Cause], size: int) -> Iterator[str]:
    *unchecked, op = suspects
    if not causes:
        yield "None of the usual causes reproduces your values."
    elif len(causes) == 1:
        yield f"One cause reproduces all {size} of your values:"
    else:
        yield f"{len(causes)} causes each reproduce all {size} of your values:"
    places = (f"in {_operators(cause.operators)}: " * bool(unchecked) for cause in causes)
    rows = [(cause.name, at + cause.description) for cause, at in zip(causes, places, strict=True)]
    yield from table(rows, "<<") if rows else ()
    if len(causes) > 1:
        yield "These values cannot tell them apart. Another input may."
    if len(suspects) > MOST_SUSPECTS:
        yield f"{len(unchecked)} operators before it were neither compared nor searched. Dump them."
    elif unchecked:
        earlier = _operators([other.index for other in unchecked])
        yield f"The fault may lie earlier: dump {earlier} too."
    if op.output.dtype.kind == "f" and not causes:
        yield "A float32 needs nine digits to survive as text: print it with %.9g."


def _operators(numbers: Sequence[int]) -> str:
    return f"operator{'s' * (len(numbers) > 1)} {joined(numbers)}"
