"""Learns the habits of a varied theory, and how far its own proofs stray from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.habits import Habits, words_of
from callshape.analyzer.core.traces import Trace, TraceSet

FEWEST_TRACES = 50
MISFITS = 0.5  # unseen transitions that a new trace is expected to need, in a varied corpus
FOLDS = 10
USUAL = 0.925  # the share of held-out traces that each score lets pass


def learn_habits(traces: TraceSet, automaton: Automaton) -> Habits | None:
    """None if new proofs can be expected to fit, and for programs, where a misfit is news."""
    corpus = [trace for trace in traces.valued if trace.positive and _is_proof(trace)]
    taken_once = sum(transition.count == 1 for transition in automaton.transitions)
    if len(corpus) < FEWEST_TRACES or taken_once < MISFITS * traces.total:  # Good-Turing
        return None
    corpus.sort(key=lambda trace: (trace.events, repr(trace.values)))
    disorder, strangeness = list[float](), list[float]()
    for fold in range(FOLDS):
        others = _count([trace for index, trace in enumerate(corpus) if index % FOLDS != fold])
        disorder += map(others.disorder, corpus[fold::FOLDS])
        strangeness += map(others.strangeness, corpus[fold::FOLDS])
    rank = int(USUAL * len(corpus))
    return replace(
        _count(corpus),
        most_disorder=sorted(disorder)[rank],
        most_strangeness=sorted(strangeness)[rank],
    )


def _is_proof(trace: Trace) -> bool:
    return any(site and site.file.endswith(".v") for site in (trace.sites or ())[:1])


def _count(corpus: Sequence[Trace]) -> Habits:
    words = Counter(word for trace in corpus for word in sorted(words_of(trace)))
    habits = Habits({}, dict(words))
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for trace in corpus:
        for contexts, event in habits.steps(trace):
            for context in contexts:
                following[context][event] += 1
    return replace(habits, following={context: dict(seen) for context, seen in following.items()})
