"""Attachments to real servers under load. `scripts/bench attach` makes a thousand of them."""
import pytest
from harness.busy_servers import SERVERS, attach_often

pytestmark = [pytest.mark.slow, pytest.mark.needs_root,
              pytest.mark.not_emulated("it has no ptrace")]

ROUNDS = 10


@pytest.mark.parametrize("name", SERVERS)
def test_no_request_fails_and_each_span_is_exact(cprof, build, public_path, name):
    outcome = attach_often(cprof, build, public_path, SERVERS[name], ROUNDS)
    assert not outcome.failures and outcome.exact_spans == ROUNDS
