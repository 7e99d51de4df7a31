import random
from collections import Counter
from pathlib import Path

import pytest

from callshape.analyzer import api
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Subject, Trace
from callshape.analyzer.proofs.suggestions import suggest

SESSIONS = 3 * ["connect login read close"] + ["connect login write close", "connect close"]
PROOFS = """
Lemma a : A. Proof. intros. induction n; simpl. auto. Qed.
Lemma b : B. Proof. intros. induction n; simpl. auto. Qed.
Lemma c : C. Proof. intros. induction l. trivial. Qed.
Lemma d : D. Proof. intros. rewrite <- H. trivial. Qed.
"""


def exact(traces):
    """Models that accept their traces and no others."""
    return api.mine(traces, learner="ktail", k=99)


@pytest.fixture
def sessions(analyze):
    api.save(exact(Trace(line, tuple(line.split())) for line in SESSIONS), "model.json")
    return lambda *words: analyze("suggest", "model.json", *words)


@pytest.fixture
def classes(analyze):
    lives = [
        ("db:Conn", "open login=True query close"),
        ("db:Conn", "open login=True query close"),
        ("db:Conn", "open login=False close"),
        ("db:Cursor", "open fetch close"),
    ]
    api.save(
        exact(
            Trace("t", tuple(f"{name}.{e}" for e in events.split()), Subject(name, "objects"))
            for name, events in lives
        ),
        "model.json",
    )
    return lambda *words: ranked(analyze("suggest", "model.json", "--format", "json", *words))


def ranked(outcome):
    return {
        model["title"]: [(s["label"], round(s["probability"], 2)) for s in model["suggestions"]]
        for model in outcome.json["models"]
    }


def test_next_steps_are_ranked_by_how_often_they_were_taken(sessions):
    assert sessions("connect", "login").out.splitlines() == [
        "After connect, login:",
        "   75%  read   seen 3 times",
        "   25%  write  seen 1 time",
    ]


def test_without_events_the_first_steps_are_ranked(sessions):
    assert sessions().out == "At the start:\n  100%  connect  seen 5 times\n"


def test_stopping_is_a_suggestion_too(sessions):
    (advice,) = sessions("connect", "close", "--format", "json").json["models"]
    assert [(s["event"], s["probability"]) for s in advice["suggestions"]] == [(None, 1.0)]


def test_a_prefix_that_leaves_the_model_is_continued_from_its_longest_ending(sessions):
    assert sessions("connect", "read").out.splitlines() == [
        "The model does not allow read after connect; it expects login, close.",
        "Elsewhere, after read:",
        "  100%  close  seen 4 times",
    ]


def test_a_mistyped_event_gets_a_hint_and_the_steps_that_were_possible(sessions):
    assert sessions("connect", "logn").out.splitlines()[:3] == [
        "The model has no event logn; did you mean login?",
        "After connect:",
        "   80%  login  seen 4 times",
    ]


def test_a_prefix_of_unknown_events_is_refused(sessions):
    assert "no model has an event 'conect'; did you mean connect?" in sessions("conect").refusal


def test_the_list_can_be_cut_short(sessions):
    assert sessions("connect", "--top", 1).out.endswith("and 1 more; see them with --top 2\n")


@pytest.mark.parametrize("name", ["login=True", "Conn.login=True", "db:Conn.login=True"])
def test_events_go_by_short_names_and_choose_their_model(classes, name):
    assert classes("open", name) == {"Conn": [("Conn.query", 1)]}


def test_a_name_without_an_outcome_stands_for_every_outcome(classes):
    assert classes("open", "login") == {"Conn": [("Conn.query", 0.67), ("Conn.close", 0.33)]}


def test_every_model_that_fits_answers_unless_one_is_chosen(classes, analyze):
    assert list(classes("open")) == ["Conn", "Cursor"]
    assert classes("open", "--only", "Cur*") == {"Cursor": [("Cursor.fetch", 1)]}
    assert "matches 'Nope'" in analyze("suggest", "model.json", "--only", "Nope").refusal


def test_a_saved_model_of_proofs_ranks_parameters(analyze):
    Path("A.v").write_text(PROOFS)
    analyze("mine", "A.v", "-k", 9, "-o", "model.json")
    assert analyze("suggest", "model.json", "intros").out.splitlines() == [
        "After intros:",
        "   75%  induction  seen 3 times",
        '          p1="n" p2=";"  (2)',
        '          p1="l"  (1)',
        "   25%  rewrite    seen 1 time",
        '          p1="<- H"  (1)',
    ]
    outcome = analyze("suggest", "model.json", "intros.", "induction m; simpl", "--format", "json")
    assert ranked(outcome) == {"traces": [("auto0", 1)]}


def test_values_in_the_prefix_follow_the_guards():
    traces = [
        Trace("t", ("ask", "pay" if n <= 50 else "deny"), values=({"amount": n}, {}))
        for n in range(100)
    ]
    models = api.mine(traces, learner="efsm")
    for amount, event in (7, "pay"), (90, "deny"):
        (advice,) = suggest(models, ["ask", f"amount={amount}"])
        assert [s.event for s in advice.suggestions] == [event]
    assert suggest(models, [])[0].suggestions[0].guard is None  # `ask` takes any amount


def test_a_value_that_is_not_given_leaves_its_conditions_open():
    def withdrawal(amount, balance):
        then = "decline" if amount > balance else "review" if amount > 500 else "pay"
        return Trace("t", ("ask", then), values=({"amount": amount, "balance": balance}, {}))

    sums = range(50, 1001, 50)
    models = api.mine([withdrawal(a, b + 1) for a in sums for b in sums], learner="efsm")
    (advice,) = suggest(models, ["ask", "amount=900"])
    assert {s.event for s in advice.suggestions} == {"decline", "review"}


def test_the_parameters_that_a_coq_step_lacks_count_as_missing():
    def proof(values, then):
        return Trace("t", ("induction", then), values=({"p1": "n", **values}, {}))

    models = api.mine([proof({"p2": ";"}, "auto0"), proof({}, "simpl0")] * 20, learner="efsm")
    (advice,) = suggest(models, ["induction n"])
    assert [s.event for s in advice.suggestions] == ["simpl0"]


def test_names_cannot_act_on_the_terminal(analyze):
    api.save(exact([Trace("t", ("a", "\x1b[2Jb"))]), "model.json")
    assert "\\x1b[2Jb" in analyze("suggest", "model.json", "a").out


def prefix_tree(texts):
    edges = [(t[:n], t[n], t[: n + 1], 1) for t in texts for n in range(len(t))]
    return Model(Subject(), Automaton.build("", Counter(texts), edges))


@pytest.mark.parametrize("seed", range(30))
def test_suggestions_follow_the_longest_ending_that_some_trace_holds(seed):
    chance = random.Random(seed)
    texts = ["".join(chance.choices("abc", k=chance.randint(1, 6))) for _ in range(6)] + ["abc"]
    prefix = "".join(chance.choices("abc", k=chance.randint(1, 6)))
    (advice,) = suggest([prefix_tree(texts)], list(prefix))
    fits = any(text.startswith(prefix) for text in texts)
    ending = next(prefix[n:] for n in range(9) if any(prefix[n:] in text for text in texts))
    following = Counter(
        text[n + len(ending) :][:1] or None
        for text in texts
        for n in range(1 if fits else len(text))
        if text.startswith(ending, n)
    )
    assert ("".join(advice.after), advice.departure is None) == (ending, fits)
    shares = {event: count / following.total() for event, count in following.items()}
    assert {s.event: s.probability for s in advice.suggestions} == pytest.approx(shares)
