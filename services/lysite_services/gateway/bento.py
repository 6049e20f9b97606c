"""The gateway as a BentoML service. BentoML serves HTTP; the public gRPC port opens beside it."""

from contextlib import ExitStack

import bentoml
from starlette.types import Receive, Scope, Send

from lysite.errors import LysiteError
from lysite.models.bento_store import stop_usage_reports
from lysite_services.gateway.access import Access
from lysite_services.gateway.settings import GatewaySettings
from lysite_services.runtime.host import ALL_IN_ONE, Host
from lysite_services.runtime.memory import keep_releasing_memory
from lysite_services.runtime.settings import Settings
from lysite_services.serve import tune_process

stop_usage_reports()

_IMAGE = (
    bentoml.images.Image(lock_python_packages=False)
    .system_packages("ncbi-blast+")
    .build_include("pyproject.toml", "README.md", "src", "services")
    .python_packages("lysite[serve] @ file://${PROJECT_ROOT}")  # uv fills in the folder of those files
)


async def _gateway_app(scope: Scope, receive: Receive, send: Send) -> None:
    """BentoML mounts an application at import, but ours exists only once a worker has started."""
    await bentoml.get_current_service().app(scope, receive, send)


@bentoml.service(
    name="lysite",
    image=_IMAGE,
    envs=[
        {"name": "BENTOML_DO_NOT_TRACK", "value": "true"},
        # As under `lysite serve`: batches run side by side, so the libraries' own pools would only contend.
        {"name": "OPENBLAS_NUM_THREADS", "value": "1"},
        {"name": "POLARS_MAX_THREADS", "value": "1"},
    ],
    workers=1,  # a second could not bind the gRPC port; add replicas instead
    # Until a reply starts. BentoML keeps a timer for each request this long, so it cannot be endless.
    traffic={"timeout": 600},
    # The gateway has its own log and metrics. With BentoML's off, /metrics falls through to it.
    logging={"access": {"enabled": False}},
    metrics={"enabled": False},
)
@bentoml.asgi_app(_gateway_app)
class Lysite:
    """With LYSITE_AGGREGATOR_ADDRESS it is the `gateway` role, and otherwise the all-in-one server."""

    @bentoml.on_deployment
    @staticmethod
    def refuse_unsafe_settings() -> None:
        """Here a refusal ends `bentoml serve`; a worker that failed would only be started again."""
        try:
            Settings.load()
            Access(GatewaySettings.load(), exposed=True)
        except LysiteError as error:
            raise SystemExit(f"lysite: {error}") from None

    def __init__(self) -> None:
        # Imported here, so that BentoML's supervisor and `bentoml build` do without the pipeline.
        from lysite_services.gateway.role import make_app

        tune_process()
        settings = Settings.load()
        with ExitStack() as stack:
            role = "gateway" if settings.aggregator_address else ALL_IN_ONE
            self.host = stack.enter_context(Host(settings, role))
            if role == ALL_IN_ONE:
                from lysite_services.jobs import role as jobs

                jobs.start(self.host)
            # BentoML chooses its own address, by default every one that the machine has.
            self.app = make_app(self.host, exposed=True)
            self.host.start(own_http=False)
            self._running = stack.pop_all()
        keep_releasing_memory()

    def __is_ready__(self) -> bool:
        return self.host.is_ready()

    @bentoml.on_shutdown
    def drain(self) -> None:
        self._running.close()
