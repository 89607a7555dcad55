import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from balcao.aws.dynamodb import FORMAT, DynamoStore
from balcao.errors import Unavailable
from balcao.ids import new_id
from balcao.store.table import Conflict, Key, Record, retrying


class Note(Record, kw_only=True):
    name: str
    text: str = ""
    number: int = 0

    def key(self):
        return Key("notes", self.name)


@pytest.fixture
def table(stack):
    return stack.services.store.table(new_id())


@pytest.mark.parametrize("size", [0, 300, 5_000, 600_000])
def test_a_record_of_any_size_comes_back_as_it_was(table, size):
    note = Note(name="a", text=f"ação 🙂 {os.urandom(size).hex()}")

    table.commit([note])

    assert table.get(Note, note.key()) == note


def test_a_commit_with_one_changed_record_writes_nothing_and_names_it(table):
    table.commit([first := Note(name="a")])
    table.commit([table.get(Note, first.key())])

    with pytest.raises(Conflict) as conflict:
        table.commit([Note(name="b"), first])

    assert conflict.value.keys == [first.key()]
    assert table.get(Note, Key("notes", "b")) is None


def test_racing_changes_lose_no_update(table):
    table.commit([Note(name="a")])

    def add_one():
        note = table.get(Note, Key("notes", "a"))
        note.number += 1
        table.commit([note, Note(name=new_id())])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: retrying(add_one), range(40)))

    assert table.get(Note, Key("notes", "a")).number == 40


@pytest.mark.parametrize("count", [1, 2])
def test_a_write_that_the_client_repeats_after_a_lost_answer_is_not_a_conflict(stack, count):
    class Repeating:
        def call(self, service, operation, **parameters):
            stack.clients.call(service, operation, **parameters)
            return stack.clients.call(service, operation, **parameters)

    real = stack.services.store
    table = DynamoStore(Repeating(), real.table_name, real.bucket).table(new_id())
    notes = [Note(name=str(n)) for n in range(count)]

    table.commit(notes)

    assert table.get(Note, notes[0].key()) == notes[0]


def test_reads_go_on_past_a_page_and_a_batch(table):
    notes = [Note(name=f"{n:03d}") for n in range(150)]
    table.commit(notes[:75])
    table.commit(notes[75:])

    assert (
        list(table.query(Note, notes[5].key(), notes[-1].key(), backwards=True, page_size=40)) == notes[:4:-1]
    )
    assert table.get_many(Note, [note.key() for note in notes]) == {note.key(): note for note in notes}


def test_no_key_or_cache_reaches_another_workspace(stack, table):
    table.commit([note := Note(name="a")])
    assert table.get_immutable(Note, note.key()) == note

    assert stack.services.store.table(new_id()).get_immutable(Note, note.key()) is None
    with pytest.raises(ValueError, match="#"):
        stack.services.store.table("firm#notes")


def test_a_record_in_a_newer_format_is_refused_rather_than_misread(stack):
    workspace, store = new_id(), stack.services.store
    item = {
        "pk": {"S": f"{workspace}#notes"},
        "sk": {"S": "a"},
        "f": {"N": str(FORMAT + 1)},
        "j": {"S": "{}"},
    }
    stack.clients.call("dynamodb", "put_item", TableName=store.table_name, Item=item)

    with pytest.raises(Unavailable, match="newer version"):
        store.table(workspace).get(Note, Key("notes", "a"))
