"""How likely each event is to come next, also where a sequence has left the automaton."""

from collections import Counter, defaultdict

from callshape.analyzer.core.automaton import Automaton, States

_TRUST = 0.7  # the most weight that the states' own counts get against those of all states


class Forecast:
    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._overall: Counter[str] = Counter()
        self._targets: dict[str, set[int]] = defaultdict(set)
        for transition in automaton.transitions:
            self._overall[transition.event] += transition.count or 1
            self._targets[transition.event].add(transition.target)

    def after(self, states: States, event: str) -> States:
        """Where an event leads from here or, failing that, from anywhere."""
        return self._automaton.step(states, event) or frozenset(self._targets[event])

    def chances(self, states: States) -> dict[str, float]:
        """Witten-Bell smoothing: the more varied the counts, the likelier an unseen event."""
        here: Counter[str] = Counter()
        for state in states:
            for event, transitions in self._automaton.out[state].items():
                here[event] += sum(transition.count for transition in transitions)
        seen, overall = here.total() or 1, self._overall.total()
        trust = _TRUST * here.total() / (seen + len(here))
        return {
            event: trust * here[event] / seen + (1 - trust) * count / overall
            for event, count in self._overall.items()
        }
