"""Who the page answers to."""

import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from helpers import EXAMPLES, run


def ask(address, path="", method="GET", body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=20)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path if path.startswith("/") else parts.path + path, body, named)
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


def test_only_its_own_address_with_the_token_is_answered(address):
    assert urlsplit(address).hostname == "127.0.0.1" and ask(address)[0] == 200
    refused = [
        ask(address, "/"),
        ask(address, urlsplit(address).path[:-2] + "/"),
        ask(address, Host="example.org"),
        ask(address, "open", "POST", "example=cars", Origin="http://example.org"),
        ask(address, "open", "POST", "example=cars", Origin="null"),
    ]
    assert [status for status, *_ in refused] == [403] * 5


def test_too_large_an_upload_is_refused_before_it_is_sent(address):
    status, text, _ = ask(address, "open", "POST", Content_Length=str(10**9))
    assert status == 413 and "100 MB" in text


def test_no_path_that_the_browser_names_is_opened(address):
    form = {"Content_Type": "application/x-www-form-urlencoded"}
    path = str(EXAMPLES / "health.csv")
    assert ask(address, "open", "POST", f"file={path}&example={path}", **form)[0] == 400
    assert "bmi" not in ask(address, ask(address, "open", "POST", f"cells={path}", **form)[2]["location"])[1]
    assert ask(address, "static/work.html")[0] == ask(address, "static/..%2Fwork.py")[0] == 404


@pytest.mark.parametrize("path", ["unknown/findings", "unknown/report.html"])
def test_work_that_is_gone_says_so(address, path):
    status, text, _ = ask(address, path)
    assert status == 404 and "no longer held" in text


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("app", "--no-browser", "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "--port" in done.stderr
