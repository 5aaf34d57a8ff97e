"""An upload to S3 outlasts a stall."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from time import sleep

from clipferry.adapters.aws.blobs import S3Blobs

STALL_SECONDS = 1.5
SIZE_BYTES = 30_000_000  # More than the sockets buffer.


class StallingBucket(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        sleep(STALL_SECONDS)
        self.server.received.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response_only(200)
        self.send_header("Content-Length", "0")
        self.send_header("Connection", "close")
        self.end_headers()


def test_an_upload_that_stalls_goes_on_in_the_same_request(monkeypatch, tmp_path):
    (path := tmp_path / "video").write_bytes(bytes(SIZE_BYTES))
    with HTTPServer(("127.0.0.1", 0), StallingBucket) as server:
        server.received = []
        Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        S3Blobs("bucket").put("blobs/x", path)

    assert server.received == [SIZE_BYTES]
