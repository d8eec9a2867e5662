"""The service's routes."""

import os
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Unpack

from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .._core import chart_script, chart_style, version
from .._data.inputs import to_list, to_path
from ..explainer import Explainer
from ..options import Options
from ._access import Access, check_token, host_name, token_for
from ._body import LimitedRequest
from ._limits import Limits
from ._metrics import Metrics
from ._openapi import describe, examples, replies
from ._refusals import HANDLERS
from ._requests import ExplainRequest, LettersRequest, LeversRequest, ReasonsRequest
from ._service import Service
from ._workers import Workers

PAGE = Path(__file__).parent / "page"
EXPORTS = "export { KEY, changeFigures, changeWords, html, reasonSection, scoreChart, unbroken, verdictLine };\n"
"""What the what-if page takes from the script of the page of answers."""


def head_as_get(app: ASGIApp) -> ASGIApp:
    """Middleware that answers HEAD wherever there is a GET, as HTTP asks and FastAPI's routes do not."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_no_body(message: Message) -> None:
            await send({**message, "body": b""} if message["type"] == "http.response.body" else message)

        if scope.get("method") == "HEAD":
            await app({**scope, "method": "GET"}, receive, send_no_body)
        else:
            await app(scope, receive, send)

    return answer


def guarded_route(token: str | None, limits: Limits, workers: Workers) -> type[APIRoute]:
    """A route that asks for the token, and for a place among the workers, before it reads a body."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Any]:
            handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                check_token(token, request.headers)
                if request.method != "POST":
                    return await handle(request)
                with workers.place():
                    return await handle(LimitedRequest(request, limits))

            return guarded

    return GuardedRoute


def routes(service: Service, workers: Workers, token: str | None, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/v1", route_class=guarded_route(token, limits, workers))
    # The OpenAPI description needs no token, so beside one it tells nothing of the features.
    body = Body(openapi_examples=None if token else examples(service.description))

    async def reply(work: Callable[[Any, Any], bytes], question: Any, request: Request) -> Response:
        return Response(await workers.run(partial(work, question), request), media_type="application/json")

    @router.post("/explain", responses=replies("The answers, as `elsewise explain` writes them to a .json file."))
    async def explain(question: Annotated[ExplainRequest, body], request: Request) -> Response:
        """The smallest changes of each row that the model accepts."""
        return await reply(service.explain, question, request)

    @router.post("/levers", responses=replies("The levers, as `elsewise levers` writes them to a .json file."))
    async def levers(question: Annotated[LeversRequest, body], request: Request) -> Response:
        """For each feature, the least change of it alone that is accepted, or a proof that none is."""
        return await reply(service.levers, question, request)

    @router.post("/reasons", responses=replies("The reasons, as `elsewise reasons` writes them to a .json file."))
    async def reasons(question: Annotated[ReasonsRequest, body], request: Request) -> Response:
        """The principal reasons for each rejected row: where it falls furthest short of the reference."""
        return await reply(service.reasons, question, request)

    @router.post("/letters", responses=replies("`rows`, each with its `status`, `note` and `letter`, and `cautions`."))
    async def letters(question: Annotated[LettersRequest, body], request: Request) -> Response:
        """A notice for each row. The service's own rules must have `actionable`, and a direction for each number."""
        return await reply(service.letters, question, request)

    @router.post("/what-if", include_in_schema=False)
    async def what_if(question: ExplainRequest, request: Request) -> Response:
        return await reply(service.what_if, question, request)

    @router.get("/features", responses=replies("The description.", statuses=[400, 401]))
    async def features() -> dict[str, Any]:
        """The columns that a row needs; the features, with their types, ranges and levels; the target and limits."""
        return service.description

    return router


def app(
    explainer: Explainer,
    *,
    limits: Limits | None = None,
    hosts: Sequence[str] = (),
    template: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> FastAPI:
    """An ASGI app; see docs/guide/service.md. It needs the extra `serve`.

    Without a token in the environment's `ELSEWISE_TOKEN`, it answers only on loopback, and refuses what a proxy
    marks as forwarded.

    Args:
        explainer: Its rules, and the freezes that it infers from the data, hold for every request.
        limits: By default `Limits()`.
        hosts: Further names for the Host header. They need a token.
        template: As for `Result.letters`.
        **options: No request can loosen them. `threads` is 1 by default.
    """
    limits = limits or Limits()
    names = [host_name(str(host)) for host in to_list(hosts, "hosts")]
    token = token_for(names)
    own = None if template is None else to_path(template, "template")
    workers = Workers(limits)
    metrics = Metrics(workers)
    service = Service(explainer, limits, own, dict(options), metrics)
    made = FastAPIOffline(redoc_url=None, title="Elsewise", version=version, exception_handlers=HANDLERS)
    made.add_middleware(head_as_get)
    made.add_middleware(Access, token=token, hosts=names)
    router = routes(service, workers, token, limits)
    paths = {route.path for route in router.routes if isinstance(route, APIRoute)}
    made.add_middleware(metrics.middleware, paths=paths)
    made.include_router(router)

    @made.get("/metrics", include_in_schema=False)
    async def figures(request: Request) -> Response:
        """The counts by status tell the share of approvals, so they need the token."""
        check_token(token, request.headers)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @made.get("/page/charts.js", include_in_schema=False)
    async def script() -> Response:
        return Response(chart_script() + EXPORTS, media_type="text/javascript")

    @made.get("/page/charts.css", include_in_schema=False)
    async def style() -> Response:
        return Response(chart_style(), media_type="text/css")

    made.mount("/page", StaticFiles(directory=PAGE))

    @made.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @made.get("/health", responses=replies("The service is up.", statuses=[400]))
    async def health() -> dict[str, Any]:
        """Needs no token, and waits for no worker. `held` counts the requests in hand, `working` the busy workers."""
        return {"status": "ok", "version": version, "held": workers.held, "working": workers.working}

    describe(made, limits, has_token=token is not None)
    return made
