"""The FastAPI application."""

from collections.abc import Callable

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from lysite import __version__
from lysite_services.gateway import web
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.http import prediction
from lysite_services.gateway.http.errors import error_response
from lysite_services.gateway.http.middleware import RequestMiddleware
from lysite_services.gateway.http.openapi import complete_document
from lysite_services.runtime.probes import PROBES, Probe

_PROBE_SUMMARIES = ("Whether the process is alive", "Whether it can score", "Metrics for Prometheus")


def create_app(gateway: Gateway, probe: Callable[[str], Probe]) -> FastAPI:
    app = FastAPIOffline(
        title="lysite",
        summary="Which lysines of a protein are likely to be acetylated, malonylated or succinylated.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call swagger.io
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # Requests have spans of their own. FastAPI's would add exception text, and paths with jobs' ids.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(RequestMiddleware, gateway=gateway)
    for handled_by_default in (RequestValidationError, HTTPException):
        app.add_exception_handler(handled_by_default, _refuse)
    app.include_router(prediction.routes(gateway))
    app.include_router(web.routes())
    for path, summary in zip(PROBES, _PROBE_SUMMARIES, strict=True):
        _add_probe(app, path, summary, probe)
    complete_document(app)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return error_response(error)


def _add_probe(app: FastAPI, path: str, summary: str, probe: Callable[[str], Probe]) -> None:
    @app.get(path, name=path[1:], summary=summary, tags=["probes"], response_class=PlainTextResponse)
    async def answer() -> Response:
        # Not on the shared threads: requests that wait for a database or a stage could hold them all.
        status, media_type, body = await to_thread.run_sync(probe, path, limiter=CapacityLimiter(1))
        return Response(body, status, media_type=media_type)
