import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from optverify.errors import InputError
from optverify.tasks.images.data.download import fetch

CONTENT = bytes(range(256)) * 400
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(scope="module")
def server():
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/absent" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            bodies = {"/whole": CONTENT, "/other": CONTENT[::-1]}
            self.wfile.write(bodies.get(self.path, CONTENT[:100]))
            if self.path == "/silent":
                finished.wait(30)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        finished.set()
        httpd.shutdown()


def test_a_url_and_a_local_copy_both_arrive_whole(server, tmp_path):
    downloaded, copied = tmp_path / "déjà vu.tar", tmp_path / "copy.tar"
    fetch(f"{server}/whole", downloaded, SHA256)
    fetch(str(downloaded), copied, SHA256)
    assert copied.read_bytes() == CONTENT
    assert set(tmp_path.iterdir()) == {downloaded, copied}


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent", "404"), ("other", "SHA-256"), ("cut", "cut short"), ("silent", "timed out")],
)
def test_a_failure_names_its_cause_and_the_way_out_and_leaves_nothing(
    server, tmp_path, path, cause
):
    with pytest.raises(InputError, match=f"{cause}.*cifar10_archive="):
        fetch(
            f"{server}/{path}", tmp_path / "archive", SHA256, timeout=1 if path == "silent" else 30
        )
    assert list(tmp_path.iterdir()) == []
