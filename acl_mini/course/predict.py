"""Predict exercises: the reader commits to an answer before any code gives it away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from acl_mini.course.exercise import show_help
from acl_mini.course.widgets import menu, show_widget

Answer = int | float | str


@dataclass(frozen=True)
class Question:
    """One field of a predict box: a number to type, or one of `choices`."""

    label: str
    answer: Answer
    mistakes: Mapping[Answer, str] = field(default_factory=dict)  # wrong answer: its hint
    choices: Sequence[str] = ()
    also: Sequence[Answer] = ()  # other right answers


@dataclass(frozen=True, kw_only=True)
class Predict:
    """Questions that mark themselves, in a notebook and on the site. All text is plain."""

    title: str
    questions: Sequence[Question]
    hint: str
    explanation: str

    def check(self, *answers: Answer) -> None:
        """Mark one answer for each question or, given none, show a box to answer in."""
        if answers:
            print(self.feedback(*answers))
        else:
            self._show_box()
        key = "\n".join(f"- {q.label}: **{q.answer}**" for q in self.questions)
        show_help(self.hint, f"{key}\n\n{self.explanation}")

    def feedback(self, *answers: Answer) -> str:
        """Return the verdict on `answers`."""
        if len(answers) != len(self.questions):
            return f"Not yet: give {len(self.questions)} answer(s), one for each question."
        for number, (question, given) in enumerate(zip(self.questions, answers, strict=True), 1):
            forms = (given, str(given))  # a choice such as "1.25" may arrive as a number
            if not any(right in forms for right in (question.answer, *question.also)):
                which = f" to question {number}" if len(answers) > 1 else ""
                hints = (f"\nHint: {h}" for wrong, h in question.mistakes.items() if wrong in forms)
                return f"Not yet: the answer{which} is not {given}.{next(hints, '')}"
        return f"Correct. {self.explanation}"

    def _show_box(self) -> None:
        blank = '<input type="text" autocomplete="off">'
        fields = "".join(
            f'<label class="am-question"><span>{escape(q.label)} </span>'
            f"{menu(['', *q.choices]) if q.choices else blank}</label>"
            for q in self.questions
        )
        questions = [
            {"answers": [q.answer, *q.also], "mistakes": [*q.mistakes.items()]}
            for q in self.questions
        ]
        data = {"questions": questions, "explanation": self.explanation}
        show_widget(
            "predict", self.title, f'{fields}<button type="button">Check</button>', "", data
        )
