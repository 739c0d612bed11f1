import math
import multiprocessing
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from optverify.storage.cache import Cache

DAMAGE = {
    "cut": lambda text: text[:20],
    "empty": lambda text: "",
    "zeros": lambda text: "\0" * len(text),
    "a list": lambda text: "[1, 2]",
    "null": lambda text: "null",
    "no keys": lambda text: "{}",
    "other content": lambda text: text.replace('"loss"', '"gain"'),
    "one digit": lambda text: text.replace("0.125", "0.126"),
    "another format": lambda text: text.replace('"format": ', '"format": 9'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_counts_as_missing_and_can_be_put_again(tmp_path, damage):
    store = Cache(tmp_path)
    store.put("abc", {"loss": 0.125})
    (entry,) = tmp_path.rglob("*.json")
    entry.write_text(DAMAGE[damage](entry.read_text()))
    assert store.get("abc") is None
    store.put("abc", {"loss": 0.125})
    assert store.get("abc") == {"loss": 0.125}


def test_what_json_converts_still_passes_the_checksum(tmp_path):
    store = Cache(tmp_path)
    store.put("abc", {2: (1e-320, -math.inf), "é": math.nan})
    found = store.get("abc")
    assert found["2"] == [1e-320, -math.inf] and math.isnan(found["é"])


def test_an_entry_under_another_name_is_not_served(tmp_path):
    store = Cache(tmp_path)
    store.put("abc", 1)
    shutil.copy(tmp_path / "ab" / "abc.json", tmp_path / "ab" / "abd.json")
    assert store.get("abd") is None


def test_a_reader_never_misses_an_entry_that_many_processes_rewrite_or_die_writing(tmp_path):
    store = Cache(tmp_path)
    store.put("abc", [-1] * 3000)

    def rewrite(number):
        while True:
            store.put("abc", [number] * 3000)

    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=rewrite, args=(number,), daemon=True) for number in range(8)]
    for writer in writers:
        writer.start()
    try:
        for number, writer in enumerate(writers):
            while (found := store.get("abc")) != [number] * 3000:
                assert found is not None and writer.is_alive()
            writer.kill()
    finally:
        for writer in writers:
            writer.kill()
            writer.join()
    assert len(store.get("abc")) == 3000


def test_an_entry_is_made_once_and_again_only_if_it_is_not_usable(tmp_path):
    cache, made = Cache(tmp_path), []

    def make():
        made.append(time.sleep(0.01))
        return (len(made),)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: cache.get_or_make("abc", make), range(8))) == [[1]] * 8
    assert cache.get_or_make("abc", make, lambda entry: entry[0] > 1) == [2]
    assert cache.get_or_make("abc", make, lambda entry: False) == [3] and cache.get("abc") == [2]
