"""The `gateway` role."""

from typing import get_args

from fastapi import FastAPI

from lysite.formats.text import open_input
from lysite.remote.query import Analysis, planner_of
from lysite.v1.jobs_pb2_grpc import add_JobServiceServicer_to_server
from lysite.v1.prediction_pb2_grpc import add_PredictionServiceServicer_to_server
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.http.app import create_app
from lysite_services.gateway.http.jobs import routes as job_routes
from lysite_services.gateway.jobs.handler import Jobs
from lysite_services.gateway.rpc.jobs import JobServicer
from lysite_services.gateway.rpc.prediction import PredictionServicer
from lysite_services.gateway.settings import GatewaySettings
from lysite_services.jobs.settings import JobSettings
from lysite_services.runtime.host import Host


def start(host: Host) -> None:
    host.serve_http(make_app(host, exposed=not host.settings.on_loopback))


def make_app(host: Host, exposed: bool) -> FastAPI:
    """Adds the public gRPC services to the host, and returns the HTTP side for the caller to serve."""
    gateway = Gateway(
        host.aggregator,
        host.settings,
        GatewaySettings.load(),
        exposed=exposed,
        batches_in_flight=host.batches_in_flight,
    )
    host.warm(_load_readers)
    host.serve_grpc(add_PredictionServiceServicer_to_server, PredictionServicer(gateway), public=True)
    jobs = Jobs(gateway, JobSettings.load(), lambda: host.database)
    host.serve_grpc(add_JobServiceServicer_to_server, JobServicer(jobs), public=True)
    app = create_app(gateway, host.probe)
    app.include_router(job_routes(jobs))
    return app


def _load_readers() -> None:
    """They are loaded on first use, which would cost the first caller ten requests' time."""
    with open_input(b">protein\nMK\n"):
        for analysis in get_args(Analysis):
            planner_of(analysis)
