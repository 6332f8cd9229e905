// Marks the answers in a predict box, as predict.py does. widgets.py supplies `root` and `data`.
const fields = root.querySelectorAll(".am-question input, .am-question select");
const matches = (text, answer) =>
  typeof answer === "string"
    ? text === answer
    : Number(text.replace("−", "-").replace(/[,_ ](?=\d{3}(\D|$))/g, "")) === answer;
const problem = (question, i) => {
  const text = fields[i].value.trim();
  const subject = `Not yet: the answer${fields.length > 1 ? ` to question ${i + 1}` : ""}`;
  if (!text) return `${subject} is missing.`;
  if (question.answers.some((answer) => matches(text, answer))) return "";
  const known = question.mistakes.find(([wrong]) => matches(text, wrong));
  return `${subject} is not ${text}.` + (known ? `\nHint: ${known[1]}` : "");
};
const mark = () => {
  const feedback = data.questions.map(problem).find(Boolean) ?? `Correct. ${data.explanation}`;
  root.querySelector(".am-readout").textContent = feedback;
};
root.querySelector("button").addEventListener("click", mark);
for (const field of root.querySelectorAll("input"))
  field.addEventListener("keydown", (event) => event.key === "Enter" && mark());
