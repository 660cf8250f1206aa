from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from netlift.privacy import redactor, scanning
from netlift.privacy.scanning import Scanner

PATTERNS = [r"(?i-u:key)\b", "密[码碼]", "never"]
TEXTS = pl.Series(["key", None, "", "é密码", "a\nKEY", "keys", "x" * 40, "密碼 key"])
FOUND = [[0, 4, 7], [3, 7], []]


@pytest.mark.parametrize("piece_bytes", [1, 7, 30, 1000])
def test_each_match_is_put_in_its_text_wherever_the_pieces_end(piece_bytes, monkeypatch):
    monkeypatch.setattr(scanning, "_PIECE_BYTES", piece_bytes)
    assert Scanner(PATTERNS).matching(TEXTS) == FOUND


@pytest.mark.parametrize("texts", [[], [""], [None, None]])
def test_empty_texts_match_nothing(texts):
    assert Scanner(PATTERNS).matching(pl.Series(texts, dtype=pl.String)) == [[], [], []]


def test_other_letters_are_the_same_in_bytes_and_make_one_match_a_line():
    codes = [code for code in range(32, 0x11000) if not 0xD800 <= code < 0xE000]
    lines = pl.Series([f"{chr(code) * 3} x" for code in codes])
    expected = lines.str.contains(redactor._OTHER_LETTER).arg_true().to_list()
    scanner = Scanner([redactor._LINE_WITH_OTHER_LETTER])
    assert scanner.matching(lines) == [expected]
    assert scanner._scan(lines, None).shape == (2, len(expected))


def test_threads_share_a_scanner():
    scanner, texts = Scanner(PATTERNS), pl.concat([TEXTS] * 2000)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(scanner.matching, [texts] * 8)) == [scanner.matching(texts)] * 8
