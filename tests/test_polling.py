from itertools import islice

from balcao.cli.polling import poll_pauses


def test_polling_starts_quickly_and_settles_at_five_looks_a_second():
    assert list(islice(poll_pauses(), 6)) == [0.025, 0.05, 0.1, 0.2, 0.2, 0.2]
