import re

import pytest

from xlaic.reading.patterns import pattern


def test_a_pattern_is_compiled_when_first_used():
    broken = pattern("(")
    with pytest.raises(re.error):
        broken.match("")


def test_a_pattern_has_the_methods_of_a_compiled_one():
    digits = pattern(rb"[0-9]+")
    assert digits.findall(b"a1 b22") == digits.findall(b"1,22") == [b"1", b"22"]
    assert digits.sub(b"#", b"a1") == b"a#"
