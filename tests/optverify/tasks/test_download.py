import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from optverify.errors import InputError
from optverify.tasks.download import fetch

CONTENT = bytes(range(251)) * 400
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """The path names its fault. `starts` keeps the first byte of each reply."""

    def do_GET(self):
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        start = 0 if self.path == "/no-ranges" else asked
        self.server.starts.append(start)
        status = 416 if start >= len(CONTENT) else 206 if start else 200
        self.send_response(404 if self.path == "/absent" else status)
        self.send_header("Content-Length", str(max(0, len(CONTENT) - start)))
        self.end_headers()
        end = {"/drops": start + 20_000, "/stalls": start + 60_000, "/dies": 100}.get(self.path)
        self.wfile.write((CONTENT[::-1] if self.path == "/other" else CONTENT)[start:end])
        if self.path == "/stalls" and end < len(CONTENT):
            self.server.finished.wait(30)


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.starts, httpd.finished = [], threading.Event()
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.finished.set()
        httpd.shutdown()


def get(source, target, **options):
    fetch(source, target, SHA256, "Use a copy.", **options)
    assert target.read_bytes() == CONTENT


def test_a_url_and_a_local_copy_both_arrive_whole(server, tmp_path):
    downloaded, copied = tmp_path / "déjà vu.tar", tmp_path / "copy.tar"
    get(f"{server.url}/whole", downloaded)
    get(str(downloaded), copied)
    assert set(tmp_path.iterdir()) == {downloaded, copied}


@pytest.mark.parametrize(("fault", "step"), [("drops", 20_000), ("stalls", 60_000)])
def test_a_download_goes_on_where_it_stopped(server, tmp_path, fault, step):
    get(f"{server.url}/{fault}", tmp_path / "archive", timeout=0.5 if fault == "stalls" else 30)
    assert sorted(set(server.starts)) == list(range(0, len(CONTENT), step))


def test_so_does_the_next_run(server, tmp_path):
    with pytest.raises(InputError, match=r"cut short.*goes on from the 100 bytes"):
        get(f"{server.url}/dies", tmp_path / "archive")
    assert not (tmp_path / "archive").exists()
    get(f"{server.url}/whole", tmp_path / "archive")
    assert server.starts.count(0) == 1 and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("path", ["whole", "no-ranges"])
@pytest.mark.parametrize("left", [CONTENT[:9], b"<html>", CONTENT, CONTENT * 2], ids=len)
def test_whatever_an_earlier_run_left_does_no_harm(server, tmp_path, path, left):
    (tmp_path / "archive.partial").write_bytes(left)
    get(f"{server.url}/{path}", tmp_path / "archive")


def test_runs_that_share_a_cache_download_once(server, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(get, [f"{server.url}/drops"] * 3, [tmp_path / "archive"] * 3))
    assert server.starts.count(0) == 1


@pytest.mark.parametrize(("path", "cause"), [("absent", "404"), ("other", "SHA-256")])
def test_a_failure_names_its_cause_and_the_way_out(server, tmp_path, path, cause):
    with pytest.raises(InputError, match=f"{cause}.*Use a copy"):
        get(f"{server.url}/{path}", tmp_path / "archive")
    assert list(tmp_path.iterdir()) == [] and len(server.starts) == 1
