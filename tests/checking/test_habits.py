from random import Random

import pytest

from callshape.analyzer import api
from callshape.analyzer.core.traces import Site, Trace

STEPS = [f"step{n}" for n in range(60)]


def corpus(seed, count, topic="list", file="Theory.v"):
    """Varied traces that mostly move forwards through the steps, and share some words."""
    random = Random(seed)
    for number in range(count):
        places = [random.randrange(3)]
        for _ in range(random.randint(3, 8)):
            jump = random.randrange(60) if random.random() < 0.25 else random.randint(1, 2)
            places.append((places[-1] + jump) % 60)
        values = tuple({"p1": f"{topic}{random.randrange(30)}"} for _ in places)
        events, sites = tuple(STEPS[place] for place in places), (Site(file, 1),) * len(places)
        yield Trace(str(number), events, values=values, sites=sites)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    path = tmp_path_factory.mktemp("habits") / "model.json"
    api.save(api.mine(corpus(1, 150), learner="efsm"), path)
    return api.load(path)


def flagged(models, traces):
    verdicts = api.check(models, traces).verdicts
    return sum(verdict.flagged for verdict in verdicts) / len(verdicts)


def test_new_traces_of_a_varied_corpus_pass_although_few_fit(models):
    new = list(corpus(2, 100))
    assert sum(models[0].automaton.accepts(trace.events) for trace in new) < 50
    assert flagged(models, new) < 0.25
    assert flagged(models, corpus(1, 150)) == 0


def test_another_order_or_vocabulary_is_flagged(models):
    backwards = [Trace(t.id, t.events[::-1], values=t.values) for t in corpus(2, 100)]
    assert flagged(models, backwards) > 0.9
    assert flagged(models, corpus(1, 100, topic="real")) > 0.9


def test_programs_and_regular_theories_are_judged_by_their_automaton_alone():
    for traces in list(corpus(1, 1)) * 100, corpus(1, 60, file="program.py"):
        assert api.mine(traces, learner="efsm")[0].habits is None
