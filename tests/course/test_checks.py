"""What a reader is told when an answer is missing, wrong or dangerous."""

import numpy as np
import pytest

from acl_mini.course import sandbox
from acl_mini.course.cases import Call
from acl_mini.course.lessons.dequantization.exercises import guess, per_tensor, wrapping
from acl_mini.course.magics import SKIPPED


def kernel(body):
    return (
        "kernel void dequantize(global uchar *q, global float *out, int n, float scale, int z) {\n"
        f"    int i = get_global_id(0);\n    {body}\n}}"
    )


def test_known_mistake_gets_the_smallest_case_both_values_and_its_hint():
    feedback = wrapping.feedback(lambda q, scale, zero: (q - zero) * np.float32(scale))
    assert feedback.splitlines() == [
        "Not yet: result[0] is 63.25; expected -0.75. Wrong values: 1 of 1.",
        "The smallest failing case found:",
        "  q = uint8 [37]",
        "  scale = 0.25",
        "  zero_point = 40",
        "Hint: Which type does the subtraction happen in?",
    ]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda q, scale, zero: ..., "Not answered yet"),
        (lambda q, scale, zero: None, "Not answered yet"),
        (lambda q, scale, zero: [1.25], "of type list"),
        (lambda q, scale, zero: np.float32([[1.25]]), "shape (1, 1); expected (1,)"),
        (lambda q, scale, zero: np.float64([1.25]), "dtype float64; expected float32"),
        (lambda q, scale, zero: np.float32([np.nan]), "is nan; expected 1.25"),
        (lambda q: q, "the call raised TypeError"),
        ("def dequantize(q, scale, zero):\n    x = 1\n    return q[9]", "line 3 raised IndexError"),
    ],
)
def test_other_python_answers_are_explained_with_no_hint(answer, words):
    feedback = wrapping.feedback(answer)
    assert words in feedback
    assert "Hint" not in feedback


def test_any_sequence_of_the_right_values_stands_for_a_tuple():
    case = Call((0, 12))
    assert case.run(lambda: np.array([0, 12])) is None
    assert case.run(lambda: [0, 12]) is None
    assert "result[1] is 11; expected 12" in case.run(lambda: np.array([0, 11])).message
    assert "expected (0, 12)" in case.run(lambda: (0, 12, 1)).message
    assert "of type map" in case.run(lambda: map(int, (0, 12))).message


def test_an_answer_cannot_spoil_the_case_for_the_next():
    case = Call(3, x=np.array([1, 2]))
    assert case.run(lambda x: x.fill(0) or 0)
    assert case.run(lambda x: x.sum()) is None


def test_dangerous_kernels_are_reported_and_the_next_still_runs(opencl):
    right = "out[i] = (q[i] - z) * scale;"
    verdicts = {
        kernel(f"{right} out[i + 1] = 0;"): "wrote out[1], but out has only 1 element",
        kernel(f"{right} out[i - 2] = 0;"): "wrote out[-2]",
        kernel(f"{right} out[i + 50000] = 0;"): "wrote out[50000]",
        kernel(f"{right} q[i] = 0;"): "changed its input q",
        kernel("out[(long)n << 58] = 0;"): "crashed",
        kernel("// not yet ...\n"): "does any work item write there?",
        kernel('printf("%d\\n", i); out[i] = 7;'): "out[0] is 7.0; expected 1.25",
        kernel("out[i] = ...;"): "Not answered yet",
        kernel("out[i] = scael;"): "line 3 does not compile: use of undeclared identifier 'scael'",
        kernel("out[i] = i // 2;"): "// starts a comment",
        kernel("out[i] = 2**i;"): "C has no **",
        kernel(right).replace("dequantize", "other"): "Keep the starter's name",
    }
    *failures, solved = per_tensor.failures([*verdicts, per_tensor.solution_source])
    for failure, words in zip(failures, verdicts.values(), strict=True):
        assert words in failure.message
    assert solved is None


def test_endless_kernel_is_stopped(opencl, monkeypatch):
    monkeypatch.setattr(sandbox, "TIME_LIMIT", 3)
    feedback = per_tensor.feedback(kernel("while (n) ((volatile global float *)out)[0] = 0;"))
    assert "stopped after 3 seconds" in feedback


def test_kernel_with_a_known_mistake_gets_its_hint(opencl):
    feedback = per_tensor.feedback(kernel("out[i] = (q[i] - z) * scale;"))
    assert "wrote out[3]" in feedback
    assert feedback.endswith("Hint: There are more work items than values.")


def test_interrupted_check_leaves_no_reply_for_the_next(opencl, monkeypatch):
    def interrupt(file):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(sandbox.pickle, "load", interrupt)
        with pytest.raises(KeyboardInterrupt):
            per_tensor.failures([kernel("out[i] = 7;")])
    assert per_tensor.failures([per_tensor.solution_source]) == [None]


def test_prediction_needs_one_answer_a_question():
    assert "give 1 answer" in guess.feedback("1", "2")


def test_compile_error_counts_lines_as_the_cell_does(opencl, shell, capsys):
    shell.user_ns["per_tensor"] = per_tensor
    shell.run_cell("%%check per_tensor\n" + kernel("out[i] = scale\n")).raise_error()
    printed = capsys.readouterr().out
    assert "line 4 does not compile" in printed
    assert "Hint" not in printed
    assert "\n  out[i] = scale\n" in printed


def test_opencl_cells_run_only_with_a_driver(opencl, shell, capsys, monkeypatch):
    shell.user_ns["per_tensor"] = per_tensor
    shell.run_cell("%%opencl\nruns = 1").raise_error()
    monkeypatch.setattr("acl_mini.backends", lambda: ("numpy",))
    shell.run_cell("%%opencl\nruns = 2").raise_error()
    shell.run_cell(f"%%check per_tensor\n{per_tensor.solution_source}").raise_error()
    assert shell.user_ns["runs"] == 1
    assert capsys.readouterr().out.splitlines() == [SKIPPED, SKIPPED]
