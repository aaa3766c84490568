"""The real OpenML client, and the plain downloader, against a server on the loopback address."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from boostprune.data.arff import parse_arff
from boostprune.data.domains import read_checked
from boostprune.data.openml_source import DownloadError, fetch_openml
from boostprune.data.sources import to_dataset

HEADER = "@relation r\n@attribute n numeric\n@attribute c {levels}\n@attribute {target}\n@data\n"
ROWS = ["200,true,1", "255,?,2", "0,false,2", "7,true,10"]
MIRRORED = HEADER.format(levels="{false,true}", target="class {1,2,10}") + "\n".join(ROWS)
SERVED = HEADER.format(levels="{true,false}", target="Class numeric") + "\n".join(ROWS[::-1])
DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>8</oml:id><oml:name>r</oml:name><oml:version>1</oml:version><oml:format>ARFF</oml:format>
<oml:url>{url}/file</oml:url><oml:md5_checksum>{md5}</oml:md5_checksum>
<oml:ignore_attribute>Class</oml:ignore_attribute></oml:data_set_description>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.fault == "stall":
            self.server.released.wait(30)
            return
        is_file = self.path.endswith("/file")
        md5 = hashlib.md5(SERVED.encode()).hexdigest()
        body = (SERVED if is_file else DESCRIPTION.format(url=self.server.url, md5=md5)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-10] if is_file and self.server.fault == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.fault, server.released = None, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def test_openml_and_the_mirror_give_the_same_dataset(server):
    tables = fetch_openml(8, f"{server.url}/api/v1/xml", 120), parse_arff(MIRRORED.split("\n"), "m")
    downloaded, mirrored = (to_dataset(table, ["class"], []).fingerprint() for table in tables)
    assert downloaded == mirrored
    assert downloaded["numeric_sum"] == 462


@pytest.mark.parametrize(
    ("fault", "seconds", "cause"), [("stall", 5, "within 5 s"), ("cut", 120, "IncompleteRead")]
)
def test_a_failed_download_names_the_ways_out_and_leaves_nothing(
    server, tmp_path, fault, seconds, cause
):
    server.fault = fault
    with pytest.raises(DownloadError, match=f"(?s){cause}.*internet.*mirror=DIR"):
        fetch_openml(8, f"{server.url}/api/v1/xml", seconds)
    assert not list(tmp_path.iterdir())


def test_shift_files_are_checked_by_hash(server):
    url, sha256 = f"{server.url}/file", hashlib.sha256(SERVED.encode()).hexdigest()
    assert read_checked(url, sha256, None, 10) == SERVED.encode()
    server.fault = "cut"
    with pytest.raises(ValueError, match="not the expected file"):
        read_checked(url, sha256, None, 10)
    server.fault = "stall"
    with pytest.raises(DownloadError, match="shift_mirror=DIR"):
        read_checked(url, sha256, None, 0.3)
