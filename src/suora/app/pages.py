"""The addresses of the page. A form makes a new state, and the browser is sent to that state's own address."""

import json
import re
import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, QueryParams, UploadFile
from starlette.requests import Request as Call
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from suora.app import examples, forms
from suora.app.analysis import Analysis, attempt
from suora.app.controls import FORMS, OF_RESPONSE, Controls
from suora.app.guard import TOO_LARGE
from suora.app.views import TABS, correlations
from suora.app.work import UPLOAD_BYTES, State, States, Upload
from suora.estimators.choice import VCOVS
from suora.estimators.registry import ESTIMATORS
from suora.inference.correlation import square
from suora.messages import Message
from suora.render.plots import canvas
from suora.render.plots.correlations import correlation_matrix
from suora.render.report import environment
from suora.render.story import Picture
from suora.results.reporting import report_of

_KINDS = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
_STATIC = {"report.css": "text/css", "page.css": "text/css", "page.js": "text/javascript"}
PAGES = environment("suora.app")
PAGES.filters.update(
    spelt=lambda text: text.spelt(forms.as_label) if isinstance(text, Message) else text,
    shown=forms.shown,
    as_label=forms.as_label,
    as_change=partial(json.dumps, default=list),
)
_CONSTANTS = {"tabs": TABS, "labels": forms.FIELD_LABELS, "forms": FORMS, "of_response": OF_RESPONSE, "vcovs": VCOVS}
_CONSTANTS |= {"estimators": ESTIMATORS, "examples": examples.OFFERED, "limit": UPLOAD_BYTES, "too_large": TOO_LARGE}
type Handler = Callable[..., Response]


class Pages:
    def __init__(self, token: str) -> None:
        self.home, self.states = f"/{token}/", States()
        self._analysis = lru_cache(maxsize=4)(Analysis)
        # Neither Matplotlib nor the catching of warnings is safe on several threads.
        self._turn = threading.Lock()

    def application(self) -> Starlette:
        routes = [
            self._route("/", self._start),
            self._route("/open", self._open, "POST"),
            self._route("/static/{name}", self._static),
            self._route("/{state}/change", self._change, "POST"),
            self._route("/{state}/report.html", self._report),
            self._route("/{state}/data.file", self._data),
            self._route("/{state}/plot/{name}.{kind}", self._plot),
            self._route("/{state}/{tab}", self._tab),
        ]
        return Starlette(routes=[Mount(self.home.rstrip("/"), routes=routes)], exception_handlers={500: _apology})

    def _route(self, path: str, handler: Handler, method: str = "GET") -> Route:
        async def endpoint(call: Call) -> Response:
            async with call.form(max_files=1, max_fields=50_000, max_part_size=UPLOAD_BYTES) as form:
                given = form if method == "POST" else call.query_params
                return await run_in_threadpool(self._in_turn, handler, given, dict(call.path_params))

        return Route(path, endpoint, methods=[method])

    def _in_turn(self, handler: Handler, given: Any, named: dict[str, Any]) -> Response:
        with self._turn:
            if "state" in named:
                if not (state := self.states.find(named.pop("state"))):
                    return self._start({}, "That work is no longer held. Open the data again.", 404)
                named["analysis"] = self._analysis(state)
            return handler(given, **named)

    def _page(self, template: str, status: int = 200, **context: Any) -> Response:
        return HTMLResponse(PAGES.get_template(template).render(_CONSTANTS, home=self.home, **context), status)

    def address(self, state: State, tab: str) -> str:
        return f"{self.home}{self.states.keep(state).key}/{tab}"

    def _start(self, _: Any, error: str | None = None, status: int = 200) -> Response:
        return self._page("start.html", status, error=error)

    def _static(self, _: Any, name: str) -> Response:
        if name not in _STATIC:
            return PlainTextResponse("There is no such file.", 404)
        return Response(PAGES.get_template(name).render(), media_type=_STATIC[name])

    def _open(self, form: FormData) -> Response:
        file, cells, example = form.get("file"), form.get("cells"), form.get("example")
        if isinstance(example, str) and example in examples.OFFERED:
            state = State(Upload(f"{example}.csv", examples.as_csv(example)), examples.OFFERED[example][1])
        elif isinstance(file, UploadFile) and file.filename:
            state = State(Upload(re.split(r"[/\\]", file.filename)[-1] or "data", file.file.read()))
        elif isinstance(cells, str) and cells.strip():
            state = State(Upload("pasted.txt", cells.encode()))
        else:
            return self._start(form, "Choose a file, or paste some cells.", 400)
        return RedirectResponse(self.address(state, "findings" if state.formula else "data"), 303)

    def _change(self, form: FormData, analysis: Analysis) -> Response:
        changes = attempt(partial(forms.changes, form, analysis.state, list(analysis.kinds)))
        if changes.value is None:
            return PlainTextResponse(str(changes.error), 400)
        state, tab = analysis.state.changed(changes.value), form.get("tab")
        is_modelling = tab == "data" and state.formula != analysis.state.formula
        if tab not in TABS or is_modelling:
            return RedirectResponse(self.address(state, "findings"), 303)
        asked = QueryParams(str(form.get("asked", "")))
        return RedirectResponse(self.address(state, str(tab)) + f"?{asked}" * bool(asked), 303)

    def _tab(self, query: Any, analysis: Analysis, tab: str) -> Response:
        if tab not in TABS:
            return PlainTextResponse("There is no such page.", 404)
        state, columns = analysis.state, list(analysis.kinds)
        is_ready = analysis.story.value if TABS[tab].needs_fit else analysis.table.value
        tab = tab if is_ready else "data"
        controls = Controls.of(state.formula, columns)
        if not controls.response and state.before:
            controls = Controls.of(state.before.formula, columns)

        def source(picture: Picture, is_narrow: bool) -> str:
            return f"plot/{picture.name}.svg" + "?narrow=1" * is_narrow

        return self._page(
            "work.html", state=state, analysis=analysis, tab=tab, query=query, controls=controls, columns=columns,
            view=attempt(lambda: TABS[tab].view(analysis, query)), source=source,
        )  # fmt: skip

    def _data(self, _: Any, analysis: Analysis) -> Response:
        return Response(analysis.state.upload.content, media_type="application/octet-stream")

    def _report(self, _: Any, analysis: Analysis) -> Response:
        text = analysis.story.value and attempt(lambda: report_of(analysis.fit.value, 0.95, None)).value
        if not text:
            return PlainTextResponse("There is no report of this model.", 404)
        return HTMLResponse(text, headers={"content-disposition": 'attachment; filename="report.html"'})

    def _plot(self, query: Any, analysis: Analysis, name: str, kind: str) -> Response:
        story = analysis.story.value
        drawings = {picture.name: picture.draw for picture in (*story.pictures, *story.diagnostics)} if story else {}
        if analysis.table.value:
            drawings["correlations"] = lambda _: correlation_matrix(*square(correlations(analysis, query)))
        is_known = name in drawings and kind in _KINDS
        figure = attempt(lambda: drawings[name]("narrow" in query)).value if is_known else None
        if not figure:
            return PlainTextResponse("There is no such plot.", 404)
        return Response(canvas.to_bytes(figure, kind, dpi=200), media_type=_KINDS[kind])


def _apology(*_: Any) -> Response:
    return PlainTextResponse("suora failed here; the terminal says why. Go back: your work is still there.", 500)
