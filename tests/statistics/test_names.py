import re

import exactreg
from exactreg.statistics.registry import QUANTITIES
from tests.helpers.support import run


def test_the_list_of_names_has_every_statistic_with_its_meaning():
    text = run("names").output
    listing = "".join(text.split())
    for stat, quantity in QUANTITIES.items():
        assert re.search(rf"^ +{stat}(\[| )", text, re.MULTILINE), stat
        assert quantity.doc and "".join(quantity.doc.split("\n\n")[0].split()) in listing, stat
    assert text.strip() == exactreg.quantities().summary().strip()
