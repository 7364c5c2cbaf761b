"""A run's trace in a real Jaeger.

The Jaeger that conda-forge has is older than Jaeger's OTLP port, so a small bridge hands the spans
to its Zipkin port.
"""

import contextlib
import json
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

from conftest import TOOLS, eventually, free_port, get, serving
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

OTHER_PORTS = [
    "query.grpc-server.host-port",
    "admin.http.host-port",
    "http-server.host-port",
    "collector.grpc-server.host-port",
    "collector.http-server.host-port",
    "processor.jaeger-binary.server-host-port",
    "processor.jaeger-compact.server-host-port",
    "processor.zipkin-compact.server-host-port",
]


def tags(attributes):
    return {tag.key: str(getattr(tag.value, tag.value.WhichOneof("value"))) for tag in attributes}


def as_zipkin(export):
    for resource in ExportTraceServiceRequest.FromString(export).resource_spans:
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            yield {
                "traceId": span.trace_id.hex(),
                "id": span.span_id.hex(),
                "parentId": span.parent_span_id.hex() or None,
                "name": span.name,
                "timestamp": span.start_time_unix_nano // 1000,
                "duration": max(1, (span.end_time_unix_nano - span.start_time_unix_nano) // 1000),
                "localEndpoint": {"serviceName": tags(resource.resource.attributes)["service.name"]},
                "tags": tags(span.attributes) | ({"error": "true"} if span.status.code == 2 else {}),
            }


@contextlib.contextmanager
def jaeger():
    """Yields the OTLP endpoint, and the address of Jaeger's pages and API."""
    pages, zipkin = (f"127.0.0.1:{free_port()}" for _ in range(2))

    class Bridge(BaseHTTPRequestHandler):
        def do_POST(self):
            export = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/v1/traces":
                spans = json.dumps(list(as_zipkin(export))).encode()
                headers = {"Content-Type": "application/json"}
                get(urllib.request.Request(f"http://{zipkin}/api/v2/spans", spans, headers))
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

    command = [TOOLS / "jaeger/bin/jaeger-all-in-one", f"--query.http-server.host-port={pages}"]
    command += [
        f"--collector.zipkin.host-port={zipkin}",
        *(f"--{flag}=127.0.0.1:{free_port()}" for flag in OTHER_PORTS),
    ]
    with HTTPServer(("127.0.0.1", 0), Bridge) as bridge, serving(command, f"http://{pages}/api/services"):
        threading.Thread(target=bridge.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{bridge.server_port}", f"http://{pages}"
        bridge.shutdown()


def test_jaeger_shows_the_run_as_one_trace(sterling, code, cued_llama):
    with jaeger() as (otlp, pages):
        ran = sterling(code, "--endpoint", cued_llama, OTEL_EXPORTER_OTLP_ENDPOINT=otlp)
        assert "warning" not in ran.stderr.replace("1 warning in", "")

        def whole_trace():
            traces = json.loads(get(f"{pages}/api/traces?service=sterling"))["data"]
            assert [len(trace["spans"]) for trace in traces] == [9]
            return sorted(traces[0]["spans"], key=lambda span: (span["startTime"], -span["duration"]))

        agent, *steps = eventually(whole_trace, seconds=20)
    assert agent["operationName"] == "invoke_agent sterling"
    assert {step["references"][0]["spanID"] for step in steps} == {agent["spanID"]}
    assert [step["operationName"] for step in steps[::2]] == ["chat smol"] * 4
    assert [step["operationName"].removeprefix("execute_tool ") for step in steps[1::2]] == [
        "list_files",
        "analyze_file",
        "read_file",
        "write_report",
    ]
