import re
import shutil
import subprocess
from pathlib import Path

import pytest

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.readers import coq, coq_script


@pytest.fixture
def read(tmp_path):
    def read(source):
        path = tmp_path / "A.v"
        path.write_bytes(source.encode() if isinstance(source, str) else source)
        return {trace.id.removeprefix(f"{path}:"): trace for trace in coq.read(path)}

    return read


def encoded(trace):
    return [(e, *values.values()) for e, values in zip(trace.events, trace.values, strict=True)]


def test_the_example_of_the_paper_gives_its_table_1(read):
    trace = read(r"""
        Lemma ex : (n*m = 0) -> (n=0) \/ (m=0).
        intros.
        induction n.
        tauto.
        simpl in H.
        right.
        assert (m <= 0);
        try omega.
        rewrite <- H.
        auto with arith.
        Qed.""")["ex"]
    assert list(zip(trace.events, trace.values, strict=True)) == [
        ("intros0", {}),
        ("induction", {"p1": "n"}),
        ("tauto0", {}),
        ("simpl", {"p1": "in H"}),
        ("right0", {}),
        ("assert", {"p1": "m <= 0", "p2": ";"}),
        ("try", {"p1": "omega"}),
        ("rewrite", {"p1": "<- H"}),
        ("auto", {"p1": "with arith"}),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("(* a. (* Qed. *) b. *) auto.", [("auto0",)]),
        ('(* "*)" *) auto.', [("auto0",)]),
        ('idtac "a. (* ""b""; c".', [("idtac", '"a. (* ""b""; c"')]),
        (
            "- split. ++ auto. * { easy. } 2: { easy. }",
            [("split0",), ("auto0",), *[("easy0",)] * 2],
        ),
        ("apply Nat.add_0_r. Z.order.", [("apply", "Nat.add_0_r"), ("Z.order0",)]),
        ("intros;simpl in |- *;auto.", [("intros0", ";"), ("simpl", "in |- *", ";"), ("auto0",)]),
        ("split; [left; auto | | easy].", [("split0",), ("left0", ";"), ("auto0",), ("easy0",)]),
        ("(red; simpl); auto.", [("red0", ";"), ("simpl0", ";"), ("auto0",)]),
        ("exists [a; b], (f x).", [("exists", "[a; b]", "f x")]),
        ("rewrite a, <- b in H, G by auto.", [("rewrite", "a", "<- b", "in H, G", "by auto")]),
        ("destruct l as [|x l] eqn:E.", [("destruct", "l", "as [|x l]", "eqn:E")]),
        ("try (simpl; auto).", [("try", "simpl; auto")]),
        ("match goal with _ => a; b end.", [("match", "goal with _ => a; b end")]),
        ("all: auto. 1-2, 4: easy.", [("auto0",), ("easy0",)]),
        ("split... Open Scope Z. Esimpl.", [("split0",), ("Esimpl0",)]),
        ("(simpl in *). exact r.(f).", [("simpl", "in *"), ("exact", "r.(f)")]),
        ("intros α β'.", [("intros", "α", "β'")]),  # noqa: RUF001
    ],
)
def test_steps_are_found_in_any_layout(read, body, expected):
    assert encoded(read(f"Lemma a : True. Proof. {body} Qed.")["a"]) == expected


def test_only_finished_tactic_proofs_are_traces(read):
    traces = read("""
        Notation "[ x ; .. ; y ]" := (cons x .. (cons y nil) ..).
        Definition plain := 1.
        Lemma term : True. Proof I.
        Lemma open : False. Proof. auto. Admitted.
        Lemma dropped : False. Proof. auto. Abort.
        #[global] Program Instance inst : C. split. Defined.
        Next Obligation. easy. Qed.
        Goal forall x, x = 1. Proof using. Definition inner := 2. lia. Time Qed.
        Add Morphism f with signature eq ==> eq as f_m. Proof with auto. red... Qed.""")
    assert {name: trace.events for name, trace in traces.items()} == {
        "inst": ("split0",),
        "Next Obligation at line 8": ("easy0",),
        "Goal at line 9": ("lia0",),
        "f_m": ("red0",),
    }


def test_a_file_saved_on_windows_reads_the_same(read):
    source = b"\xef\xbb\xbfLemma a : True. (* caf\xe9 *)\r\nProof.\r\n\tsimpl\r\n in H.\r\nQed."
    trace = read(source)["a"]
    assert (encoded(trace), trace.sites[0].line) == ([("simpl", "in H")], 3)


@pytest.mark.parametrize(
    ("rest", "what"), [("(* (* *)", "comment"), ('idtac "a.', "string"), ("auto", "sentence")]
)
def test_a_file_that_is_cut_short_is_refused_with_the_line(read, rest, what):
    with pytest.raises(CallshapeError, match=f"A.v:2: this Coq {what} never ends"):
        read(f"Lemma a : True.\n{rest}")


def test_deep_brackets_do_not_overflow_the_stack(read):
    assert read(f"Lemma a : True. {'(' * 3000}auto{')' * 3000}. Qed.")["a"].events == ("auto",)


@pytest.mark.skipif(not shutil.which("coqc"), reason="needs Coq")
def test_every_proof_of_the_standard_library_is_found():
    library = Path(subprocess.check_output(["coqc", "-where"], text=True).strip(), "theories")
    if not (paths := sorted(library.rglob("*.v"))):
        pytest.skip("needs the sources of Coq's standard library")
    for path in paths:
        script = coq_script.parse(path.read_text("utf-8"), str(path))
        ends = [s for s in script.sentences if re.search(r"\b(Qed|Defined) ?\.$", s.text)]
        found = [script.sentences[p.last] for p in script.proofs if p.ending != "Admitted"]
        assert found == ends, path
