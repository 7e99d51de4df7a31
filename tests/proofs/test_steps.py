"""The parts of the proof search that work without Coq."""

import pytest

from callshape.analyzer.core.automaton import START
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.proofs.corpus import Use
from callshape.analyzer.proofs.goals import Goal, Local
from callshape.analyzer.proofs.guide import Guide, Library, lesson
from callshape.analyzer.proofs.prover import Outcome
from callshape.analyzer.proofs.templates import template
from callshape.analyzer.proofs.trees import Tree, shortened
from callshape.analyzer.readers.coq import Step
from callshape.analyzer.reports.proofs import outcomes_as_text

THEN = Goal(
    (Local("n", "nat"), Local("l", "(list nat)"), Local("IHl", "(f l = n)", True)), "(f l = g n)"
)
NOW = Goal(
    (
        Local("xs", "(list bool)"),
        Local("IHxs", "(h xs = 0)", True),
        Local("k", "nat"),
        Local("H", "(k <> 0)", True),
    ),
    "(h xs = k)",
)


@pytest.mark.parametrize(
    ("step", "adapted"),
    [
        ("destruct l", "destruct xs"),
        ("induction n as [|m IH]", "induction k"),
        ("rewrite <- IHl", "rewrite <- IHxs"),
        ("apply (lemma n l)", "apply (lemma k xs)"),
        ("intros a [l H] <-", "intros ? [? ?] <-"),
        ("intros H%IHl", "intros ?%IHxs"),
        ("destruct (f l) as [[a b] c], n eqn:E", "destruct (f xs) as [[? ?] ?], k eqn:?"),
        ("try destruct n", "destruct k"),
    ],
)
def test_a_step_takes_the_names_of_the_new_goal(step, adapted):
    assert template(Step(step), THEN).fillings(NOW)[0][1] == adapted


@pytest.mark.parametrize("step", ["admit", "auto || give_up", "shelve", "exact_no_check I"])
def test_a_step_that_gives_up_is_never_learned(step):
    assert template(Step(step), THEN) is None


def tried(proofs, after=(), lemmas=(), in_scope=()):
    lessons = [lesson("p", [Use(Step(text), [THEN]) for text in proof]) for proof in proofs]
    guide = Guide(lessons, set(lemmas), MineOptions(learner="ktail"))
    states = frozenset([START])
    for event in after:
        states = guide.forecast.after(states, event)
    library = Library(dict.fromkeys(in_scope, NOW))
    return [candidate.tactic for candidate in guide.candidates(NOW, states, library)]


def test_the_model_orders_the_steps_and_supplies_them_all():
    proofs = 3 * [["one", "two", "three"]]
    assert tried(proofs)[0] == "one"
    assert tried(proofs, ["one0"])[0] == "two"
    assert tried(proofs, ["two0"])[0] == "three"
    assert sorted(tried(proofs)) == ["one", "three", "two"]


def test_lemmas_and_constants_give_way_to_those_at_hand():
    proofs = [["apply later", "unfold g"]]
    steps = tried(proofs, lemmas=["later", "earlier"], in_scope=["earlier"])
    assert set(steps) == {"apply earlier", "unfold g", "unfold h"}


def test_a_list_of_parameters_is_also_tried_one_by_one():
    assert set(tried([["rewrite a, <- b in *"]])) == {
        "rewrite a, <- b in *",
        "rewrite a in *",
        "rewrite <- b in *",
    }


def test_a_tree_is_written_with_chains_and_bullets():
    same = Tree("intuition auto", (Tree("x"), Tree("x")))
    split = Tree("split", (Tree("simpl", (Tree("easy"),)), same))
    assert Tree("intro", (Tree("case n", (Tree("auto"), split)),)).lines() == [
        "intro.",
        "case n.",
        "- auto.",
        "- split.",
        "  + now simpl.",
        "  + (intuition auto); x.",
    ]


@pytest.mark.parametrize(("before", "words"), [(None, "was admitted"), (0, "was 0")])
def test_only_an_admitted_lemma_is_said_to_have_been(before, words):
    assert words in outcomes_as_text([Outcome("a", 1, True, "auto.", 1, before, False, None)])


def test_detours_are_dropped():
    tree = Tree("idle", (Tree("split", (Tree("idle", (Tree("auto"),)), Tree("weak"))),))
    works = lambda tactic: "split" in tactic and "auto" in tactic  # noqa: E731
    assert shortened(tree, works).lines() == ["split; auto."]
