"""The web page: static files that call the public API."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse, JSONResponse

from lysite.errors import NotFoundError
from lysite.formats.writers.html import VIEWER
from lysite.tasks import SPECIES

STATIC = Path(__file__).parent / "static"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # a job's link is its secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old and new scripts
}


def routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    files = {(folder.name, path.name): path for folder in (STATIC, VIEWER) for path in folder.iterdir()}

    def send(folder: str, name: str) -> FileResponse:
        if (folder, name) not in files:
            raise NotFoundError("There is no such file.")
        return FileResponse(files[folder, name], headers=_HEADERS)

    @router.get("/")
    @router.get("/jobs/{job_id}")
    async def page() -> FileResponse:
        return send("static", "index.html")

    @router.get("/static/{name}")
    async def static(name: str) -> FileResponse:
        return send("static", name)

    @router.get("/viewer/{name}")
    async def viewer(name: str) -> FileResponse:
        return send("viewer", name)

    @router.get("/species.json")
    async def species() -> JSONResponse:
        return JSONResponse({key: each.scientific_name for key, each in SPECIES.items()})

    return router
