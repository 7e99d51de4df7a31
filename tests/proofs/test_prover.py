import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from callshape.analyzer.proofs.coqtop import coqtop_for

needs_coq = pytest.mark.skipif(not shutil.which("coqtop"), reason="needs Coq")

ARITHMETIC = """\
Lemma add_0 : forall n, n + 0 = n.
Proof.
  induction n as [|k IHk].
  - reflexivity.
  - simpl. rewrite IHk. reflexivity.
Qed.
"""


@pytest.fixture
def prove(analyze):
    """Prove a file, check the copy with coqc, and give the lemmas by name."""

    def prove(source, *options, seconds=20):
        content = source.encode() if isinstance(source, str) else source
        Path("A.v").write_bytes(content)
        options = "-o", "B.v", "--seconds", seconds, "--format", "json", *options
        lemmas = analyze("prove", "A.v", *options).json["lemmas"]
        assert Path("A.v").read_bytes() == content
        assert {path.name for path in Path().iterdir()} == {"A.v", "B.v"}
        subprocess.run(["coqc", "B.v"], check=True, capture_output=True)
        return {lemma["name"]: lemma for lemma in lemmas}

    return prove


@needs_coq
def test_a_proof_is_carried_over_to_a_goal_with_other_names(prove):
    lemma = prove(ARITHMETIC + "Lemma mul_1 : forall m, m * 1 = m. Admitted.", "--only", "mul*")
    assert (
        lemma["mul_1"]["proof"]
        == "induction m.\n- reflexivity.\n- simpl; rewrite IHm; reflexivity."
    )
    assert "Admitted" not in Path("B.v").read_text()


@needs_coq
def test_a_lemmas_own_proof_is_never_in_its_model(prove):
    lemmas = prove(ARITHMETIC + "Lemma one : 1 = 1. Proof. reflexivity. Qed.")
    assert [(n, each["proved"]) for n, each in lemmas.items()] == [("add_0", False), ("one", True)]
    assert Path("B.v").read_text().startswith(ARITHMETIC)


@needs_coq
def test_what_a_proof_declares_does_not_help_its_own_search(prove):
    lemmas = prove("""
        Lemma easy : True. Proof. auto. Qed.
        Lemma hard : forall b, negb (negb b) = b.
        Proof with auto. Hint Extern 1 => match goal with b : bool |- _ => destruct b end : core.
        intro... Qed.""")
    assert not lemmas["hard"]["proved"]


@needs_coq
def test_a_lemma_alone_has_nothing_to_learn_from(prove):
    assert prove(ARITHMETIC)["add_0"]["reason"] == "there are no other proofs to learn from"


@needs_coq
def test_shorter_proofs_are_marked(prove, analyze):
    prove("""
        Lemma a : True /\\ True. Proof. split. exact I. exact I. Qed.
        Lemma b : True /\\ True. Proof. auto. Qed.""")
    assert analyze("prove", "A.v", "--seconds", 20).out.splitlines() == [
        "shorter  a: 1 step, was 3",
        "           auto.",
        "proved   b: 2 steps, was 1",
        "           split; exact I.",
        "",
        "Proved 2 of 2 lemmas (100%), 1 with a shorter proof",
    ]


@needs_coq
def test_everything_around_the_found_proofs_stays_byte_for_byte(prove):
    lemma = b"\t(* caf\xe9 *) Lemma %b : True.\r\n\tProof.%b\r\n\tQed. (* end *)\r\n"
    prove(b"\xef\xbb\xbf" + lemma % (b"a", b" auto.") + lemma % (b"b", b" (* old *) easy."))
    after = lemma % (b"a", b"\r\n\t  easy.") + lemma % (b"b", b"\r\n\t  auto.")
    assert Path("B.v").read_bytes() == b"\xef\xbb\xbf" + after


@needs_coq
def test_a_proof_that_breaks_a_later_lemma_through_defined_does_not_count(prove):
    lemmas = prove("""
        Lemma first : {True} + {True}. Proof. left. exact I. Qed.
        Lemma used : {True} + {True}. Proof. right. exact I. Defined.
        Lemma unused : {0 = 0} + {False}. Proof. constructor. reflexivity. Defined.
        Lemma user : used = right I. Proof. reflexivity. Qed.""")
    assert lemmas["used"]["reason"] == "a proof was found, but it would break line 5"
    assert [name for name, each in lemmas.items() if each["proved"]] == ["first", "unused", "user"]


@needs_coq
def test_a_definition_keeps_its_body(prove):
    lemmas = prove("""
        Definition one : nat. exact 1. Defined.
        Definition two : nat. exact 2. Defined.""")
    assert not any(lemma["proved"] for lemma in lemmas.values())
    assert Path("B.v").read_text() == Path("A.v").read_text()


@needs_coq
def test_a_lemma_keeps_its_section_variables(prove):
    lemmas = prove(
        """
        Section S.
          Hypothesis h : forall n, n + 0 = n.
          Lemma teacher : forall n, n + 0 = n. Proof. apply h. Qed.
          Lemma more : forall n, n + 0 = n. Proof. symmetry. exact (plus_n_O n). Qed.
          Lemma fewer : 2 = 2. Proof. exact (h 2). Qed.
          Lemma other : 3 = 3. Proof. reflexivity. Qed.
        End S.
        Check (fewer : (forall n, n + 0 = n) -> 2 = 2).""",
        "--only",
        "more",
        "--only",
        "fewer",
    )
    assert lemmas["more"]["reason"] == "a proof was found, but it assumes h"
    assert lemmas["fewer"]["proved"]
    assert "Proof using h." in Path("B.v").read_text()


@needs_coq
def test_no_found_proof_gives_up(prove):
    lemmas = prove(
        """
        Axiom magic : forall P : Prop, P.
        Ltac later := admit.
        Lemma a : 0 = 1. Proof. apply magic. Qed.
        Lemma b : True. Proof. first [exact I | admit]. Qed.
        Lemma c : True. Proof. exact I; later. Qed.
        Lemma d : True. Proof. exact I || later. Qed.
        Lemma open : 0 = 2. Proof. admit. Admitted.
        Lemma e : 0 = 2. Proof. apply open. Qed.
        Lemma again : 0 = 2. Admitted.
        Lemma honest : 1 <> 0. Proof. discriminate. Qed.""",
        *("--only", "open", "--only", "again", "--only", "honest"),
    )
    assert [lemma["proved"] for lemma in lemmas.values()] == [False] * 3


@needs_coq
def test_a_proof_may_use_the_parameters_of_its_functor(prove):
    lemmas = prove("""
        Module Type T. Parameter P : Prop. Axiom p : P. Axiom q : P. End T.
        Module F (M : T).
          Lemma a : M.P. Proof. exact M.p. Qed.
          Lemma b : M.P. Proof. exact M.q. Qed.
        End F.""")
    assert [lemma["proof"] for lemma in lemmas.values()] == ["exact M.q.", "exact M.p."]


@needs_coq
def test_commands_within_proofs_are_not_steps(prove):
    lemmas = prove("""
        Lemma a : True. Proof. Check 1. Ltac mine := exact I. mine. Qed.
        Lemma b : True /\\ True. Proof. Show. split; mine. Qed.
        Lemma c : True. Proof. Opaque plus. trivial. Qed.""")
    assert "Check" not in str(lemmas) and "Show" not in str(lemmas)


@needs_coq
def test_a_tactic_that_never_ends_or_is_not_yet_defined_is_passed_over(prove):
    lemmas = prove(
        """
        Ltac spin := match goal with |- True => exact I | _ => repeat pose proof I end.
        Lemma goal : 0 = 0. Admitted.
        Ltac unborn := exact I.
        Lemma a : True. Proof. spin. Qed.
        Lemma b : True. Proof. unborn. Qed.
        Lemma c : True. Proof. constructor. Qed.""",
        "--only",
        "goal",
    )
    assert lemmas["goal"]["proof"] == "constructor."


@needs_coq
def test_a_search_without_end_stops_at_the_time_limit(prove):
    source = ARITHMETIC + "Lemma wrong : forall n m, n * m + n = m * m. Admitted."
    assert prove(source, "--only", "wrong", seconds=0.3)["wrong"]["reason"] == "no proof found"


@needs_coq
def test_the_load_path_comes_from_the_coq_project(analyze):
    Path("my src").mkdir()
    Path("_CoqProject").write_text('# paths\n-Q "my src" Mine\n-arg "-w -all"\n')
    Path("my src/Base.v").write_text("Definition yes := True.")
    subprocess.run(["coqc", "-Q", "my src", "Mine", "my src/Base.v"], check=True)
    lemmas = "".join(f"Lemma {name} : yes. Proof. exact I. Qed.\n" for name in "ab")
    Path("my src/A.v").write_text(f"From Mine Require Import Base.\n{lemmas}")
    assert "Proved 2 of 2" in analyze("prove", "my src/A.v", "--seconds", 20).out


@needs_coq
def test_a_file_that_coq_rejects_is_refused_with_the_line(analyze):
    Path("A.v").write_text(ARITHMETIC + "Lemma bad : False.\nProof. exact I. Qed.")
    Path("B.v").write_text("precious")
    assert "A.v:8: Coq rejects the file" in analyze("prove", "A.v", "-o", "B.v").refusal
    assert Path("B.v").read_text() == "precious"


@needs_coq
def test_an_interrupt_leaves_no_coqtop_and_no_copy(tmp_path):
    wrapper = tmp_path / "bin" / "coqtop"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho $$ > "$0.pid"\nexec "{shutil.which("coqtop")}" "$@"\n')
    wrapper.chmod(0o755)
    (tmp_path / "A.v").write_text("Lemma a : True. Proof. repeat pose proof I. Qed.")
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from callshape.analyzer.cli import main; main(['prove', 'A.v', '-o', 'B.v'])"
    )
    environment = os.environ | {"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"}
    pid = wrapper.with_suffix(".pid")
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment) as process:
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert {path.name for path in tmp_path.iterdir()} == {"A.v", "bin"}
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_without_coq_it_says_how_to_get_it(analyze, monkeypatch):
    Path("A.v").write_text(ARITHMETIC)
    monkeypatch.setenv("PATH", "")
    assert "apt-get install coq" in analyze("prove", "A.v").refusal


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["A.v", "-o", "A.v"], "A.v is an input"),
        (["A.v", "-o", "A.v/B.v"], "cannot write"),
        (["A.v", "--only", "nope"], "no such lemma"),
        (["A.v", "--seconds", "0"], "--seconds"),
        (["A.v", "--seconds", "nan"], "--seconds"),
        (["Empty.v"], "no proofs by tactics"),
        (["Missing.v"], "Missing.v"),
    ],
)
def test_bad_input_is_refused_before_any_search(analyze, args, cause):
    Path("A.v").write_text(ARITHMETIC)
    Path("Empty.v").write_text("Definition a := 1.")
    assert cause in analyze("prove", *args).refusal
    assert Path("A.v").read_text() == ARITHMETIC


@needs_coq
def test_a_coq_that_hangs_is_started_again_where_it_was(tmp_path):
    with coqtop_for(tmp_path / "A.v") as coq:
        coq.reach(["Definition yes := I.", "Goal True."])
        assert not coq.run("repeat pose proof I.", seconds=0.2).accepted
        assert coq.reach([*coq.accepted, "exact yes.", "Qed."]).accepted
