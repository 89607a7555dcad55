import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest

from balcao.aws.clients import Clients
from balcao.aws.files import S3Files
from balcao.channels.whatsapp.media import format_of
from balcao.errors import Invalid, NotFound, Stale
from balcao.gallery.catalogue import media_problems
from balcao.local.engine import local_clients
from tests.management.support import Terminal
from tests.message_tool.support import MP4, OPUS, PDF, PNG, add, objects, spec_of, tool, upload
from tests.support.outputs import with_output

CATALOGUE = tool({"type": "file", "media": "catalogo"})


def test_a_file_is_added_replaced_and_removed_from_the_command_line(new_business, tmp_path):
    business, catalogue = new_business(), tmp_path / "Catálogo 2027.pdf"
    terminal = Terminal(business, None)
    business.document["tools"]["enviar"] = tool({"type": "file", "media": "catalogo-2027"})
    business.apply()
    catalogue.write_bytes(PDF)
    terminal.run("gallery", "add", catalogue)
    (first,) = objects(business)

    (tmp_path / "novo.pdf").write_bytes(PDF * 100)
    terminal.run("gallery", "add", tmp_path / "novo.pdf", "--name", "catalogo-2027")

    assert terminal.run("gallery", "list") == "catalogo-2027: novo.pdf (file, 5 KB), sent by enviar\n"
    (second,) = objects(business)
    assert second != first
    assert 'Did you mean "catalogo-2027"' in terminal.fails("gallery", "remove", "catalogo-2026")
    assert "added again: enviar" in terminal.run("gallery", "remove", "catalogo-2027")
    assert (terminal.run("gallery", "list"), objects(business)) == ("The gallery is empty.\n", [])
    terminal.run("gallery", "add", catalogue)
    assert "Catálogo 2027.pdf" in terminal.run("gallery", "list")
    assert "cannot be read" in terminal.fails("gallery", "add", tmp_path / "nada.pdf")


def test_what_whatsapp_would_not_deliver_is_refused(new_business):
    business = new_business()
    for name, filename, size, words in [
        ("foto", "foto.png", 5 * 2**20 + 1, "5 MB"),
        ("foto", "foto.gif", 9, "not of a type"),
        ("a foto", "foto.png", 9, "cannot name"),
        ("foto", "../foto.png", 9, "no folder"),
    ]:
        with pytest.raises(Invalid, match=words):
            business.api.post("gallery", name, "uploads", filename=filename, size=size)

    with pytest.raises(Invalid, match="does not hold a PDF"):
        add(business, "catalogo", "catalogo.pdf", PNG)
    begun_as_document = upload(business, "foto", "foto.pdf", PNG + bytes(5 * 2**20))
    with pytest.raises(Invalid, match="5 MB"):
        business.api.post("gallery", "foto", filename="foto.png", upload=begun_as_document)
    assert business.api.get("gallery") == []


def test_an_upload_is_confirmed_once_and_only_by_its_own_workspace(new_business):
    owner, other = new_business(), new_business()
    confirmation = {"filename": "a.pdf", "upload": upload(owner, "a", "a.pdf", PDF)}

    with pytest.raises(NotFound):
        other.api.post("gallery", "a", **confirmation)
    assert owner.api.post("gallery", "a", **confirmation)["size"] == len(PDF)
    with pytest.raises(NotFound):
        owner.api.post("gallery", "b", **confirmation)
    assert other.api.get("gallery") == []


def test_bytes_that_change_after_their_check_are_not_copied(new_business):
    business = new_business()
    files, key = (
        business.stack.services.files,
        f"uploads/{business.name}/{upload(business, 'a', 'a.pdf', PDF)}",
    )
    checked = files.sample(key, 5)
    bucket = business.stack.deployment.resources["Bucket"]
    business.stack.clients.call("s3", "put_object", Bucket=bucket, Key=key, Body=PNG)

    with pytest.raises(Stale):
        files.copy(key, checked.version, f"gallery/{business.name}/a", "application/pdf")


def test_a_file_must_suit_the_messages_that_name_it_even_in_a_published_snapshot(new_business):
    business = new_business()
    business.document["tools"]["enviar"] = CATALOGUE
    business.publish(tools=["enviar"])
    add(business, "catalogo", "catalogo.pdf", PDF)
    business.document["tools"]["enviar"] = tool("Sem catálogo por ora.")
    business.apply()

    with pytest.raises(Invalid, match=r'does not suit enviar, where "catalogo" must be \.pdf'):
        add(business, "catalogo", "capa.png", PNG)

    unsuited = tool({"type": "image", "media": "ainda-nao"}, {"type": "image", "media": "catalogo"})
    tools = {("tools", "a"): spec_of(CATALOGUE), ("tools", "b"): spec_of(unsuited)}
    (problem,) = media_problems(business.stack.services.store.table(business.name), tools)
    assert problem.path == ("tools", "b", "messages", 1, "media")


def test_apply_refuses_a_message_or_a_branchs_send_whose_file_does_not_suit_it(new_business):
    business, image = new_business(), {"type": "image", "media": "catalogo"}
    add(business, "catalogo", "catalogo.pdf", PDF)
    business.document["tools"]["enviar"] = tool(image)
    with_output(business, fim=[{"send": image}])

    with pytest.raises(Invalid) as raised:
        business.apply()

    assert {problem.path for problem in raised.value.problems} == {
        ("tools", "enviar", "messages", 0, "media"),
        ("tools", "concluir", "branches", "fim", "steps", 0, "send", "media"),
    }


@pytest.mark.parametrize(
    ("filename", "right", "wrong"),
    [
        ("a.JPG", b"\xff\xd8\xff\xe0", b"RIFF\0\0\0\0WEBP"),
        ("a.png", PNG, PNG.replace(b"\x08\x02", b"\x10\x02")),
        ("a.ogg", OPUS, OPUS[:-1] + b"\x02"),
        ("a.ogg", OPUS, b"OggS" + bytes(24) + b"\x01vorbis"),
        ("a.mp3", b"\xff\xfb\x90", b"RIFF\0\0\0\0WAVE"),
        ("a.mp4", MP4, MP4.replace(b"mp42", b"qt  ")),
        ("a.pdf", PDF, b"<html>Not found</html>"),
        ("a.xlsx", b"PK\x03\x04", b"nome;valor"),
        ("a.txt", "Preços\r\n".encode(), PNG),
    ],
)
def test_a_format_is_told_by_its_bytes(filename, right, wrong):
    assert [bool(format_of(filename).content_mistake(start)) for start in (right, wrong)] == [False, True]


@pytest.mark.parametrize("region", ["sa-east-1", "eu-central-1"])
def test_links_for_aws_are_regional_signed_with_version_4_and_short_lived(region):
    """Signing is arithmetic: nothing is contacted."""
    session = local_clients("http://127.0.0.1:1").session
    clients = Clients(session, region_name=region)
    link = urlsplit(S3Files(clients, "loja-bucket").upload_link("uploads/loja/a", 7))
    query = parse_qs(link.query)

    assert link.hostname == f"s3.{region}.amazonaws.com"
    assert query["X-Amz-Algorithm"] == ["AWS4-HMAC-SHA256"]
    assert (query["X-Amz-Expires"], query["X-Amz-SignedHeaders"]) == (["900"], ["content-length;host"])


def test_the_commands_do_not_load_the_aws_sdk():
    code = "import sys, balcao.cli.gallery; sys.exit('botocore' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
