"""Gives a process the aggregator that suits its role."""

from lysite.errors import UsageError
from lysite.pipeline.stages import Aggregator
from lysite.pipeline.warmup import warm_up_windows
from lysite_services.aggregator.client import RemoteAggregator
from lysite_services.aggregator.stage import MeteredAggregator
from lysite_services.runtime.host import ALL_IN_ONE, Host


def open_aggregator(host: Host) -> Aggregator:
    if host.role in (ALL_IN_ONE, "aggregator"):
        return MeteredAggregator(host)
    if not host.settings.aggregator_address:
        raise UsageError(
            f"The {host.role} role needs LYSITE_AGGREGATOR_ADDRESS, such as aggregator:50051. "
            "Plain `lysite serve` runs every role in one process."
        )
    host.warm(warm_up_windows)
    return RemoteAggregator(host, host.settings.aggregator_address)
