import pytest

from optverify.stats.answers import Run, answers, overall
from optverify.stats.claims import Claim


@pytest.mark.parametrize(
    ("verdicts", "heading"),
    [
        (["supported", "supported"], "holds"),
        (["supported", "not run"], "holds in part, and is partly open"),
        (["supported", "refuted", "inconclusive"], "holds in part"),
        (["refuted", "inconclusive"], "fails in part, and is partly open"),
        (["refuted", "refuted"], "does not hold"),
        (["inconclusive", "not run"], "is not settled"),
    ],
)
def test_a_papers_heading_says_no_more_than_its_own_claims(verdicts, heading):
    claims = [Claim(str(number), "", verdict, "") for number, verdict in enumerate(verdicts)]
    claims.append(Claim("ours", "", "supported", "", owner="check"))
    assert overall(answers([Run("run", "P", "", 1, claims)])) == heading
