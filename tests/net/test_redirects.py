import pytest

from balcao.net.guarded import MAX_REDIRECTS
from balcao.net.transport import OutcomeLost, Request, Response
from tests.net.support import PUBLIC, Internet

HEADERS = {"Authorization": "Bearer hush", "X-Key": "hush", "Content-Type": "text/plain"}


def follow(site, status, location, method="GET", body=None, internet=None):
    site.pages["/start"] = Response(status, {"location": location}, b"")
    request = Request(method, "http://shop.test/start", HEADERS, body, follow_redirects=True)
    return (internet or Internet(site)).transport().send(request)


def test_a_redirect_is_followed_only_when_asked(site):
    site.pages["/start"] = Response(302, {"location": "/end"}, b"")
    assert Internet(site).transport().send(Request("GET", "http://shop.test/start")).status == 302


def test_within_an_origin_a_307_keeps_the_whole_request(site):
    follow(site, 307, "/end", "POST", b"order")
    last = site.seen[-1]
    assert (last.method, last.url, last.body, last.headers["x-key"]) == ("POST", "/end", b"order", "hush")


@pytest.mark.parametrize("location", ["http://cdn.test/end", "//shop.test:81/end"])
def test_no_header_or_body_crosses_to_another_origin(site, location):
    assert follow(site, 303, location, "POST", b"order").body == b"/end"
    last = site.seen[-1]
    assert (last.method, last.body) == ("GET", b"")
    assert last.headers.keys() == {"host", "accept-encoding", "user-agent"}


@pytest.mark.parametrize(
    ("method", "body", "location"),
    [
        ("POST", b"order", "http://cdn.test/"),
        ("DELETE", None, "http://cdn.test/"),
        ("GET", None, "ftp://a.test/"),
    ],
)
def test_a_redirect_that_cannot_be_followed_safely_is_the_response(site, method, body, location):
    assert follow(site, 307, location, method, body).status == 307
    assert len(site.seen) == 1


def test_a_redirect_never_drops_from_https_to_http(site):
    site.pages["/start"] = Response(302, {"location": "http://shop.test/end"}, b"")
    transport = Internet(site).transport([], {"https://shop.test": "http://plain.test"})
    assert transport.send(Request("GET", "https://shop.test/start", follow_redirects=True)).status == 302


@pytest.mark.parametrize("addresses", [["10.1.2.3"], []])
def test_a_redirect_is_guarded_and_its_failure_never_counts_as_not_sent(site, addresses):
    internet = Internet(site, {"inside.test": addresses})
    with pytest.raises(OutcomeLost, match="after a redirect"):
        follow(site, 303, "http://inside.test/", "POST", b"order", internet)
    assert internet.dialed == [(PUBLIC, 80)]


def test_a_redirect_loop_ends(site):
    with pytest.raises(OutcomeLost, match="redirected more than"):
        follow(site, 302, "/start")
    assert len(site.seen) == MAX_REDIRECTS + 1
