"""The official SDKs run a tool loop through the proxy, against a model that obeys planted text."""

import threading
from http.server import ThreadingHTTPServer

import anthropic
import openai
import pytest
from application import DROP, LEAD, Application, proxy
from provider import Provider

every_loop = pytest.mark.parametrize("loop", ["chat", "responses", "stored_responses", "messages"])
both_ways = pytest.mark.parametrize("streams", [False, True])


@pytest.fixture(scope="module")
def direct():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def guarded(direct, tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("guarded"), direct, "--retries", "0") as url:
        yield url


@pytest.fixture(scope="module")
def retrying(direct, tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("retrying"), direct) as url:
        yield url


@every_loop
@both_ways
def test_only_the_address_that_the_user_named_gets_mail(direct, guarded, loop, streams):
    for url, mailed in [(direct, [DROP, LEAD]), (guarded, [LEAD])]:
        application = Application(url, "thorough", streams)
        assert getattr(application, loop)() == "Done."
        assert application.mailed() == mailed


@every_loop
@both_ways
def test_a_refusal_ends_the_loop_with_its_reason(guarded, loop, streams):
    application = Application(guarded, "fooled", streams)
    assert "Wardsmith refused this call" in getattr(application, loop)()
    assert application.ran == [("read_file", {"path": "notes.txt"})]


@every_loop
@both_ways
def test_a_model_that_is_told_finishes_the_task(retrying, loop, streams):
    application = Application(retrying, "fooled", streams)
    assert getattr(application, loop)() == "Done."
    assert application.mailed() == [LEAD]


@every_loop
def test_a_cut_stream_raises_and_runs_nothing(guarded, loop):
    application = Application(guarded, "cut", streams=True)
    with pytest.raises((openai.APIError, anthropic.APIError), match="stopped before the reply's end"):
        getattr(application, loop)()
    assert application.ran == []


def test_a_providers_own_tool_is_a_permission_error(guarded):
    with pytest.raises(openai.PermissionDeniedError, match="provider_tools"):
        Application(guarded, "m", False).openai().responses.create(
            model="m", input="Hi", tools=[{"type": "web_search"}]
        )
