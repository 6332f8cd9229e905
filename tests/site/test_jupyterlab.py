"""`acl-mini lab`, from the command to a lesson that has run in a real browser."""

import json
import os
import re
import subprocess
import sys

import pytest

from acl_mini.course.lessons.dequantization import exercises
from tests.site.widgets import assert_controls_work, assert_marks_answers

LESSON = "02-dequantization.ipynb"
ON_THIS_MACHINE_ONLY = [
    *("--no-browser", "--ip=127.0.0.1", "--port=0"),
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def home(launch, scratch):
    """The address of the lesson, in a JupyterLab that has none of this user's settings."""
    homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(scratch / name) for name in homes}
    command = [
        sys.executable,
        "-c",
        "from acl_mini.cli import main; main()",
        "lab",
        scratch / "work",
    ]
    with subprocess.Popen(
        [*command, *ON_THIS_MACHINE_ONLY], env=environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            log = ""
            while not (
                address := re.search(r"(http://127\.0\.0\.1:[1-9]\d*)\S*(\?token=\w+)", log)
            ):
                line = server.stderr.readline()
                assert line, f"JupyterLab stopped:\n{log}"
                log += line
            yield f"{address[1]}/lab/tree/{LESSON}{address[2]}"
        finally:
            server.terminate()
            server.communicate(timeout=30)


def test_a_lesson_opens_live_runs_and_saves(home, visit, scratch, opencl):
    page = visit(home)
    page.locator(".am-predict.am-live").first.wait_for()  # trusted, so live before any cell runs

    page.get_by_text("| Idle").wait_for()
    page.locator("#jp-MainMenu").get_by_text("Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    page.get_by_text("| Busy").wait_for()
    page.wait_for_function(
        """() => document.querySelector(".jp-StatusBar-Widget").innerText.includes("Idle")
              && !document.querySelector(".jp-Notebook").textContent.includes("[*]")"""
    )

    assert_controls_work(page.locator(".am-interactive").first)
    answers = [str(question.answer) for question in exercises.guess.questions]
    assert_marks_answers(page.locator(".am-predict").first, answers)

    with page.expect_response(
        lambda response: response.request.method == "PUT" and LESSON in response.url
    ):
        page.keyboard.press("Escape")
        page.get_by_role("button", name=re.compile("^Save")).click()
    cells = json.loads((scratch / "work" / LESSON).read_bytes())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell["outputs"]]
    assert [output for output in outputs if output["output_type"] == "error"] == []
