import random
import runpy

import pytest
from support import ROOT

FUZZ = runpy.run_path(str(ROOT / "scripts/fuzz.py"))


@pytest.mark.parametrize("batch", range(4))
def test_parsers_give_usable_results_for_any_damage(batch):
    for seed in range(batch * 250, batch * 250 + 250):
        FUZZ["parse_every_way"](FUZZ["sample"](random.Random(seed)))  # it asserts
