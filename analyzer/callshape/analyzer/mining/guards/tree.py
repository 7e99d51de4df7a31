"""A decision tree that stops where further splits would describe noise."""

from callshape.analyzer.mining.guards import splits
from callshape.analyzer.mining.guards.examples import Examples, Leaf, Rows

DEEPEST = 64
# Near the root a greedy choice does most harm, so the best few splits are each grown out.
RIVALS = (3, 2)


def classify(examples: Examples, rows: Rows) -> list[Leaf]:
    return _grow(examples, rows, depth=0, hopeful=True)[1]


def _grow(examples: Examples, rows: Rows, depth: int, hopeful: bool) -> tuple[float, list[Leaf]]:
    """The shortest description found for the labels of some rows: its length, and its leaves.

    One split that does not pay is tried, in the hope that the next does: neither of two
    flags tells anything alone when it matters whether they agree.
    """
    unsplit = examples.length(rows)
    best = unsplit, [Leaf((), rows)]
    if depth == DEEPEST or unsplit <= examples.margin(rows) or len(examples.count(rows)) == 1:
        return best
    scored = [(splits.length(examples, s), s) for s in splits.candidates(examples, rows)]
    scored.sort(key=lambda entry: entry[0])
    for rank, (length, split) in enumerate(scored[: RIVALS[depth] if depth < len(RIVALS) else 1]):
        pays = length < unsplit
        if not pays and (rank or not hopeful):
            break
        total, leaves = split.cost, []
        for branch in split.branches:
            below, twigs = _grow(examples, branch.rows, depth + 1, hopeful=pays)
            total += below
            leaves += [Leaf(branch.case + twig.case, twig.rows) for twig in twigs]
        if total < best[0]:
            best = total, leaves
        if len(leaves) == len(split.branches):
            break  # one split says it all, so a worse first split cannot do better
    return best
