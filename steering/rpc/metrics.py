"""The workers' reports as Prometheus metrics."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from steering.rpc.tally import BOUNDS, COUNTS, STAGES
from steering.v1 import steering_pb2 as pb


def serve_metrics(host: str, port: int, reports: Callable[[], Sequence[pb.Worker]]) -> int:
    """Serve /metrics from a thread, and return its port."""
    registry = CollectorRegistry()
    registry.register(_Reports(reports))
    server, _ = start_http_server(port, host, registry)
    return server.server_port


class _Reports(Collector):
    def __init__(self, reports: Callable[[], Sequence[pb.Worker]]) -> None:
        self._reports = reports

    def collect(self) -> Iterator[Metric]:
        workers = self._reports()
        for name, meaning in COUNTS.items():
            yield CounterMetricFamily(f"steering_{name}", meaning, sum(w.counts[name] for w in workers))
        yield GaugeMetricFamily("steering_streams", "Open streams", sum(w.streams for w in workers))
        yield GaugeMetricFamily(
            "steering_unfamiliar_share",
            "Share of recent frames that were unfamiliar, on the worker where it is highest",
            max((w.unfamiliar_share for w in workers), default=0.0),
        )
        yield GaugeMetricFamily(
            "steering_reload_failing",
            "1 while the newest model file is refused",
            any(w.reload_error for w in workers),
        )
        models = GaugeMetricFamily("steering_model_workers", "Workers serving a model", labels=["model_id"])
        for model_id, count in Counter(w.model_id for w in workers).items():
            models.add_metric([model_id], count)
        yield models
        stages = HistogramMetricFamily("steering_stage_seconds", "Time spent on a frame", labels=["stage"])
        for stage in STAGES:
            counts = [sum(w.stages[stage].counts[index] for w in workers) for index in range(len(BOUNDS) + 1)]
            buckets = list(zip([*map(str, BOUNDS), "+Inf"], accumulate(counts), strict=True))
            stages.add_metric([stage], buckets, sum(w.stages[stage].total_seconds for w in workers))
        yield stages
