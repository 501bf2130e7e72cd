"""Searching for the chosen controller's best settings, and applying the winner."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QPlainTextEdit

from recordings.errors import BadInput
from studio.contracts.parameter import Configurable, Parameter
from studio.tuning.plan import Case, Plan, Span, case_text, parse_case, tunable
from studio.tuning.search import Outcome, tune
from studio.tuning.summary import summarise
from widgets.parameter_form import ParameterForm
from widgets.parts import RIGHT, button, clear, label, tooltip
from widgets.report_tool import ReportTool

if TYPE_CHECKING:
    from widgets.window import Window

_CASES_TIP = (
    "One case a line: KEY=VALUE, or several joined by ' & '. "
    "With none, the scene is as you have set it."
)


class Effort(Configurable):
    draws = Parameter(40, "How many settings to try.", range=(1, 1000))
    attempts = Parameter(1, "How many seeds for each case.", range=(1, 20), label="Seeds a case")


class SpanRow:
    """Whether to vary one setting, and between which values."""

    def __init__(self, parameter: Parameter[Any], grid: QGridLayout, line: int) -> None:
        self._parameter = parameter
        self.varied = QCheckBox(parameter.label.replace("&", "&&"))
        self.varied.setChecked(parameter.range is not None)
        self.varied.setToolTip(tooltip(f"{parameter.help} {parameter.unit}".strip()))
        self.bounds = [
            QLineEdit(f"{each:g}") for each in parameter.range or [parameter.default] * 2
        ]
        grid.addWidget(self.varied, line, 0)
        for column, (field, end) in enumerate(zip(self.bounds, ("from", "to"), strict=True), 1):
            field.setAccessibleName(f"{parameter.label} {end}")
            field.setAlignment(RIGHT)
            field.setFixedWidth(56)
            grid.addWidget(field, line, column)

    def span(self) -> Span:
        return Span.of(self._parameter, [field.text() for field in self.bounds])


class CaseList(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tooltip(_CASES_TIP))
        self.setPlaceholderText("The scene as it is set")
        self.setTabChangesFocus(True)
        self.setFixedHeight(72)
        self.setObjectName("card")

    def show_cases(self, cases: Sequence[Case]) -> None:
        self.setPlainText("\n".join(map(case_text, cases)))

    def cases(self) -> list[Case]:
        return [parse_case(line) for line in self.toPlainText().splitlines() if line.strip()] or [
            {}
        ]


class TuningTool(ReportTool):
    def __init__(self, window: "Window") -> None:
        super().__init__(window, "Search", "Try random settings, at full speed and unrecorded")
        self.outcome: Outcome | None = None
        self.rows: dict[str, SpanRow] = {}
        self._effort = Effort()
        self._subject, self._grid = label(role="muted", wrap=True), QGridLayout()
        self._grid.setColumnStretch(0, 1)
        self.search, self.held_out = CaseList("Search on"), CaseList("Report on")
        self.form = ParameterForm(self.set_effort)
        self.form.declare(Effort.parameters())
        self.apply = button(
            "Apply the winner", "Give the controller its settings", self._apply, "trophy"
        )
        self.view.footer.addWidget(self.apply)
        column = self.side.column
        column.addWidget(self._subject)
        column.addLayout(self._grid)
        for cases in (self.search, self.held_out):
            column.addSpacing(4)
            column.addWidget(label(cases.accessibleName().upper(), "heading"))
            column.addWidget(cases)
        column.addWidget(self.form)
        column.addStretch()
        self.view.figure.placeholder = (
            "Search tries random settings on some cases, then runs the winner on others that it "
            "has never met."
        )
        self.bench.scene_changed.connect(self._offer_cases)
        self.bench.controller_changed.connect(self._list_parameters)
        self.bench.settings_changed.connect(self._show_subject)
        self.bench.status_changed.connect(self._show_subject)
        self._offer_cases()
        self._list_parameters()
        self.set_effort({})

    def set_effort(self, values: Mapping[str, object]) -> None:
        try:
            self._effort.configure(values)
        except BadInput as error:
            self.tasks.tell(str(error))
        self.form.show_values(self._effort.settings, running=False)

    def start(self) -> None:
        try:
            plan = Plan(
                self.bench.spec,
                [each.span() for each in self.rows.values() if each.varied.isChecked()],
                self.search.cases(),
                self.held_out.cases(),
                self._effort.draws,
                self._effort.attempts,
            ).check(self.bench.parameters)
        except BadInput as error:
            self.tasks.tell(str(error))
            return
        self.tasks.start(lambda progress: tune(plan, progress), self._show_outcome)

    def _show_outcome(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.view.show_report(summarise(outcome))
        self._show_subject()

    def _apply(self) -> None:
        assert self.outcome is not None
        self.bench.set_values(self.outcome.winner.values)
        self.tasks.tell("Applied. To keep it, save it as a preset in the Controller panel.")

    def _offer_cases(self) -> None:
        self.search.show_cases(self.bench.scene.search_cases)
        self.held_out.show_cases(self.bench.scene.held_out_cases)

    def _list_parameters(self) -> None:
        clear(self._grid)
        for column, heading in enumerate(("VARY", "FROM", "TO")):
            self._grid.addWidget(label(heading, "heading"), 0, column, *([RIGHT] if column else []))
        numbers = enumerate(tunable(self.bench.controller.parameters), start=1)
        self.rows = {each.name: SpanRow(each, self._grid, line) for line, each in numbers}
        self._show_subject()

    def _show_subject(self) -> None:
        """A result outlives a change of controller, but applies only to the one it was made for."""
        bench, title = self.bench, self.bench.controller.title
        self._subject.setText(
            f"{title}, scored by the {bench.rules.name} rules."
            if self.rows
            else f"{title} has no numbers to tune. Choose another controller."
        )
        tuned, now = self.outcome.plan.spec if self.outcome else None, bench.spec
        same = tuned is not None and (tuned.scene, tuned.controller) == (now.scene, now.controller)
        self.apply.setEnabled(same and not bench.busy)
