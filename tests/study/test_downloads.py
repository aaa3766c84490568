"""Downloads, against a server on the loopback address."""

import hashlib
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
import yaml

from boostprune.core.files import read_archive
from boostprune.study.datasets import download as download_module
from boostprune.study.datasets import outage
from boostprune.study.datasets.domains import read_checked
from boostprune.study.datasets.download import DownloadError, download
from boostprune.study.datasets.online import download_dataset
from boostprune.study.datasets.openml import fetch_openml
from boostprune.study.datasets.outage import NOTE
from boostprune.study.datasets.sources import parse_copy, to_dataset
from boostprune.study.engine.job import Job
from boostprune.study.shift import data as shift_data

HEADER = "@relation r\n@attribute n numeric\n@attribute c {levels}\n@attribute {target}\n@data\n"
ROWS = ["200,1,1", "0.085,0,2", "0,10,2", "7,1,10"]
ARFF = (HEADER.format(levels="{0,1,10}", target="class {1,2,10}") + "\n".join(ROWS)).encode()
# The same data as OpenML might hold it: in another order, with a numeric class.
SERVED = (HEADER.format(levels="{10,1,0}", target="Class numeric") + "\n".join(ROWS[::-1])).encode()
FINGERPRINT = to_dataset(parse_copy(ARFF, "arff"), ["class"], []).fingerprint()


class Handler(BaseHTTPRequestHandler):
    """Each path has a list of answers, given in turn; the last one repeats."""

    def do_GET(self):
        self.server.requests.append(self.path)
        answers = self.server.answers.get(self.path, [404])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if answer == "stall":
            self.server.released.wait(30)
        elif isinstance(answer, int):
            self.send_error(answer)
        elif isinstance(answer, tuple):
            status, headers, body = answer
            self.send_response(status)
            for header in {"Content-Length": len(body), **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)
        elif isinstance(answer, str) and answer.startswith("/"):
            self.send_response(302)
            self.send_header("Location", answer)
            self.end_headers()
        else:
            self.send_body(answer)

    def send_body(self, answer):
        body = answer if isinstance(answer, bytes) else ARFF
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + (answer == "cut")))
        self.end_headers()
        for start in range(0, len(body), 10 if answer == "slow" else len(body)):
            time.sleep(0.1 * (answer == "slow"))
            self.wfile.write(body[start : start + 10] if answer == "slow" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download_module, "PAUSES", (0.01, 0.02))
    monkeypatch.setattr(outage, "NOTE", tmp_path / "note")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.answers, server.requests, server.released = {}, [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def xml(root, tags):
    inner = (
        tags
        if isinstance(tags, str)
        else "".join(f"<oml:{t}>{v}</oml:{t}>" for t, v in tags.items())
    )
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{inner}</oml:{root}>'.encode()


def describe(**tags):
    return xml(
        "data_set_description", {"id": 8, "name": "x", "version": 1, "format": "ARFF"} | tags
    )


def refusal(code, message):
    """OpenML sends every error of its own, overload among them, as HTTP 412."""
    return 412, {}, xml("error", {"code": code, "message": message})


BUSY = refusal(107, "Database connection error")


def offer(server, openml=SERVED, copy=ARFF, **about_copy):
    """Serve a dataset by both routes, and return its entry in the config."""
    description = describe(
        url=f"{server.url}/arff",
        md5_checksum=hashlib.md5(openml).hexdigest(),
        ignore_attribute="Class",
    )
    server.answers |= {"/api/data/8": [description], "/arff": [openml], "/copy": [copy]}
    pinned = {"url": f"{server.url}/copy", "sha256": hashlib.sha256(copy).hexdigest(), **about_copy}
    return {"openml": 8, "target": ["class"], "fingerprint": FINGERPRINT, "copy": pinned}


def fetch(server, source, seconds=20):
    dataset, route, warning = download_dataset("x", source, f"{server.url}/api", seconds)
    return dataset.fingerprint() == FINGERPRINT, route, warning


def test_openml_comes_first_and_gives_the_mirrors_dataset(server):
    assert fetch(server, offer(server)) == (True, "OpenML 8", "")
    assert "/copy" not in server.requests


@pytest.mark.parametrize("fault", [504, 429, "cut", "stall"])
def test_a_passing_fault_is_tried_again(server, fault):
    server.answers["/file"] = [fault, fault, ARFF]
    assert download(f"{server.url}/file", 1 if fault == "stall" else 20) == ARFF


def test_the_pauses_grow_and_a_refusal_is_final(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    server.answers["/busy"] = [503]
    for path, cause in (("/busy", "503"), ("/absent", "404")):
        with pytest.raises(DownloadError, match=f"{path}: {cause}"):
            download(server.url + path, 20)
    assert (server.requests, pauses) == (["/busy"] * 3 + ["/absent"], [0.01, 0.02])


def test_redirects_are_followed_but_not_in_circles(server):
    server.answers |= {"/old": ["/new"], "/new": [ARFF], "/circle": ["/circle"]}
    assert download(f"{server.url}/old", 20) == ARFF
    with pytest.raises(DownloadError, match="redirects"):
        download(f"{server.url}/circle", 20)


def test_the_time_limit_counts_silence_alone(server):
    server.answers |= {"/slow": ["slow"], "/stall": ["stall"]}
    assert download(f"{server.url}/slow", 1) == ARFF  # in 13 parts, a tenth of a second apart
    with pytest.raises(DownloadError, match=r"silent for 0\.1 s"):
        download(f"{server.url}/stall", 0.1)


def test_a_file_past_the_limit_or_off_the_web_is_refused(server, monkeypatch, tmp_path):
    monkeypatch.setattr(download_module, "MAX_BYTES", 10)
    server.answers["/file"] = [ARFF]
    with pytest.raises(DownloadError, match="limit of 10 bytes"):
        download(f"{server.url}/file", 20)
    with pytest.raises(DownloadError, match="not an HTTP address"):
        download((tmp_path / "file").as_uri(), 20)


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("/api/data/8", 504),
        ("/api/data/8", b"<p>Down for maintenance"),
        ("/api/data/8", describe()),
        ("/arff", "cut"),
        ("/arff", SERVED.replace(b"200", b"201")),  # fails its checksum
    ],
)
def test_the_pinned_copy_stands_in_for_openml(server, path, answer):
    source = offer(server)
    server.answers[path] = [answer]
    assert fetch(server, source) == (True, "pinned copy", "")


def test_the_copy_with_the_published_content_is_preferred(server):
    swapped = SERVED.replace(b"200,1,1", b"7,1,1").replace(b"7,1,10", b"200,1,10")  # the same sums
    source = offer(server, openml=swapped)
    assert fetch(server, source) == (True, "pinned copy", "")
    server.answers["/copy"] = [404]
    is_equal, route, warning = fetch(server, source)
    assert (is_equal, route, warning.split()[0]) == (False, "OpenML 8", "content_sha256")


@pytest.mark.parametrize("names_an_arff", [False, True])
def test_a_dataset_that_openml_has_as_parquet_only(server, names_an_arff):
    source = offer(server)
    table = parse_copy(ARFF, "arff").astype({"class": int}).reset_index(drop=True)
    arff = {"url": f"{server.url}/absent" if names_an_arff else ""}
    server.answers["/api/data/8"] = [describe(**arff, parquet_url=f"{server.url}/pq")]
    server.answers["/pq"] = [table.to_parquet()]
    assert fetch(server, source) == (True, "OpenML 8", "")


@pytest.mark.parametrize(
    ("path", "fault"),
    [("/api/data/8", BUSY), ("/arff", b"Too many connections"), ("/arff", "stall")],
)
def test_a_busy_openml_is_asked_again(server, path, fault):
    source = offer(server)
    server.answers[path].insert(0, fault)
    assert fetch(server, source, seconds=1) == (True, "OpenML 8", "")


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("/api/data/8", BUSY, "Database connection error"),
        ("/api/data/8", refusal(111, "Unknown dataset"), "Unknown dataset"),
        ("/api/data/8", "stall", r"silent for 0\.3 s"),
        ("/arff", SERVED + b" ", "its md5 is not"),
        ("/arff", SERVED * 9, "limit of 900 bytes"),
    ],
)
def test_openmls_own_message_is_shown(server, monkeypatch, path, answer, message):
    monkeypatch.setattr(download_module, "MAX_BYTES", 900)
    source = offer(server)
    server.answers |= {path: [answer], "/copy": [404]}
    with pytest.raises(DownloadError, match=f"OpenML 8: .*{message}"):
        fetch(server, source, seconds=0.3)


@pytest.mark.parametrize(
    ("path", "answer", "is_down"),
    [
        ("/api/data/8", "stall", True),
        ("/api/data/8", 504, True),
        ("/api/data/8", BUSY, True),
        ("/api/data/8", b"<p>Down for maintenance</p>", True),
        ("/arff", "stall", True),
        ("/arff", b"Too many connections", True),
        ("/api/data/8", refusal(111, "Unknown dataset"), False),
        ("/arff", 404, False),
    ],
)
def test_one_finding_of_an_outage_spares_the_rest_of_the_run(server, capsys, path, answer, is_down):
    source = offer(server)
    server.answers[path] = [answer]
    fetch(server, source, seconds=0.2 if answer == "stall" else 20)
    offer(server)  # OpenML is well again
    server.requests.clear()
    route = "pinned copy" if is_down else "OpenML 8"
    assert fetch(server, source) == (True, route, "")
    assert (server.requests == ["/copy"]) == is_down
    assert capsys.readouterr().err.endswith(f"x: downloaded from {route}\n")
    without_a_copy = {key: value for key, value in source.items() if key != "copy"}
    assert fetch(server, without_a_copy)[1] == "OpenML 8"
    outage.forget_outage()
    assert fetch(server, source)[1] == "OpenML 8"


def test_a_failing_file_server_is_an_outage_even_if_parquet_stands_in(server):
    source = offer(server)
    server.answers["/api/data/8"] = [
        describe(url=f"{server.url}/arff", parquet_url=f"{server.url}/pq")
    ]
    server.answers |= {"/arff": [504], "/pq": [parse_copy(ARFF, "arff").to_parquet()]}
    assert [fetch(server, source)[1] for _ in range(2)] == ["OpenML 8", "pinned copy"]


def test_every_hidden_column_is_named_and_text_may_go_beyond_ascii(server):
    arff = ARFF.replace(b"@attribute n ", "@attribute größe ".encode())
    offer(server, openml=arff)
    tags = {"url": f"{server.url}/arff", "md5_checksum": hashlib.md5(arff).hexdigest()}
    tags |= {"ignore_attribute": '"a", "b"', "row_id_attribute": "größe"}
    second = b"<oml:ignore_attribute>c</oml:ignore_attribute><oml:row_id"
    server.answers["/api/data/8"] = [describe(**tags).replace(b"<oml:row_id", second)]
    table, target, hidden = fetch_openml(8, f"{server.url}/api/", 20)
    assert (table.columns[0], target, hidden) == ("größe", "", ["a", "b", "c", "größe"])


def test_a_small_parquet_file_cannot_stand_for_a_huge_table(monkeypatch):
    monkeypatch.setattr("boostprune.data.text.MAX_CELLS", 999)
    with pytest.raises(ValueError, match="limit of 999 cells"):
        parse_copy(pd.DataFrame({"x": [0] * 1000}).to_parquet(), "parquet")


def test_retry_after_is_honoured(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds and pauses.append(seconds))
    server.answers["/file"] = [(429, {"Retry-After": "7"}, b""), ARFF]
    server.answers["/later"] = [(429, {"Retry-After": "3600"}, b"")]
    assert (download(f"{server.url}/file", 20), pauses) == (ARFF, [7])
    server.answers["/odd"] = [(503, {"Retry-After": "soon"}, b""), ARFF]
    assert download(f"{server.url}/odd", 20) == ARFF
    with pytest.raises(DownloadError, match="asks to wait 3600 s"):
        download(f"{server.url}/later", 20)


@pytest.mark.parametrize(
    ("content", "about"),
    [
        ("\n".join(["n,c,class", *ROWS]).replace(",", ", "), {"format": "csv", "nominal": ["c"]}),
        (
            "\n".join(["n,c,class", *(f"{row}.0" for row in ROWS)]),
            {"format": "csv", "nominal": ["c"]},
        ),
        (SERVED.decode().replace("\n", "\r\n"), {}),
    ],
    ids=["as australian", "as satellite", "as liver"],
)
def test_copies_in_other_forms_have_the_same_content(server, content, about):
    source = offer(server, copy=content.encode(), **about)
    server.answers["/api/data/8"] = [404]
    assert fetch(server, source) == (True, "pinned copy", "")


def test_when_all_fails_the_error_names_each_cause_and_the_ways_out(server):
    source = offer(server)
    server.answers |= {"/api/data/8": [504], "/copy": [ARFF + b" "]}
    with pytest.raises(DownloadError, match=r"(?s)504.*its sha256 is not.*internet.*mirror=DIR"):
        fetch(server, source)


def test_shift_files_are_checked_by_hash(server, tmp_path):
    url, sha256 = f"{server.url}/file", hashlib.sha256(ARFF).hexdigest()
    server.answers["/file"] = [ARFF, SERVED]
    assert read_checked(url, sha256, None, 20) == ARFF
    with pytest.raises(DownloadError, match=r"(?s)not the expected file.*shift_mirror=DIR"):
        read_checked(url, sha256, None, 20)
    (tmp_path / "file").write_bytes(SERVED)
    with pytest.raises(ValueError, match="not the expected file"):
        read_checked(url, sha256, tmp_path / "file", 20)


def test_heart_hospitals_come_from_their_copies_if_the_archive_fails(server, root, tmp_path):
    source = yaml.safe_load((root / "config/shift.yaml").read_text())["shift_sources"]
    files, copies = (source["heart-hospitals"][key] for key in ("files", "copies"))
    row = b"63,1,1,145,233,1,2,150,0,2.3,3,0,6,%d\n"
    settings = {"dataset": "heart-hospitals", "url": f"{server.url}/absent/", "files": {}}
    settings |= {"copies": {}, "mirror": None, "seconds": 20}
    for label, (domain, (file, _)) in enumerate(files.items()):
        assert re.fullmatch(rf"https://.*/[0-9a-f]{{40}}/{file}", copies[domain])
        server.answers[f"/{file}"] = [content := row % label * 2]
        settings["files"][domain] = file, hashlib.sha256(content).hexdigest()
        settings["copies"][domain] = f"{server.url}/{file}"
    shift_data.fetch(Job(settings, "", {}, {"archive": tmp_path / "heart.npz"}))
    assert read_archive(tmp_path / "heart.npz", "domains")[0]["y"].tolist() == [0, 0] + [1] * 6


@pytest.mark.slow
def test_a_run_during_an_outage_gives_the_published_rows(server, root, shared, tmp_path):
    server.answers |= {
        "/api/data/4": [504],
        "/copy": [(shared / "datasets/labor.arff").read_bytes()],
    }
    config = {
        "datasets": ["labor"],
        "repeats": 1,
        "methods": ["early_stopping", "greedy"],
        "openml_server": f"{server.url}/api",
        "sources": {"labor": {"copy": {"url": f"{server.url}/copy"}}},
    }
    (tmp_path / "local.yaml").write_text(yaml.safe_dump(config))
    targets = ["results/thesis/datasets/labor.csv", "results/thesis/provenance.csv"]
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "--cores=1", *targets]
    (tmp_path / ".snakemake").mkdir()
    (tmp_path / NOTE).touch()  # by an earlier run
    command += ["--configfile", "local.yaml"]
    terminal = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "labor: downloaded from pinned copy" in terminal
    assert "/api/data/4" in server.requests and (tmp_path / NOTE).exists()
    assert pd.read_csv(tmp_path / targets[1])["source"].tolist() == ["pinned copy"]
    published = pd.read_csv(root / "results/published/datasets/labor.csv.gz")
    assert len(pd.read_csv(tmp_path / targets[0]).merge(published)) == 10 * 7
