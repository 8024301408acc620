"""The forms of SUDOKUQ_REDIS_URL, and how jobs are spread over a Cluster's partitions."""

from collections import Counter
from hashlib import sha256

import pytest

from sudokuq import BadSettings, Client
from sudokuq.redis_io.layout import layout_of
from sudokuq.redis_url import RedisUrl
from sudokuq.store.ids import new_batch_id, new_ids

CLUSTER = layout_of(Client("redis+cluster://a").settings)


@pytest.mark.parametrize(
    ("text", "addresses", "name", "plain"),
    [
        ("redis+sentinel://a:1,b/main", (("a", 1), ("b", 26379)), "main", "redis://a:1/0?"),
        ("rediss+sentinel://u:p@a:1/m%2F1/3", (("a", 1),), "m/1", "rediss://u:p@a:1/3?"),
        ("redis+sentinel://a/m?sentinel_password=s", (("a", 26379),), "m", "redis://a/0?"),
        ("redis+cluster://:p@a, [::1]:2/", (("a", 6379), ("::1", 2)), "", "redis://:p@a/0?"),
        ("rediss+cluster://a/0?ssl_ca_certs=c", (("a", 6379),), "", "rediss://a/0?ssl_ca_certs=c"),
    ],
)
def test_a_url_lists_sentinels_or_nodes(text, addresses, name, plain):
    url = RedisUrl.parse(text)
    assert (url.addresses, url.primary_name, url.redis_py_url) == (addresses, name, plain)
    assert not {"@", "?"} & set(url.redacted)


@pytest.mark.parametrize(
    "url",
    [
        "redis+sentinel://:hunter2@a:1",
        "redis+sentinel://:hunter2@a:1/main/x",
        "redis+sentinel://:hunter2@a:1,/main",
        "redis+cluster://:hunter2@a:1/3",
        "redis+cluster://:hunter2@a:port",
        "redis+cluster://:hunter2/@a:1",
        "redis://:hunter2@a:1,b:2",
        "sentinel://:hunter2@a:1",
    ],
)
def test_a_bad_url_is_refused_with_the_right_forms_and_no_password(url):
    with pytest.raises(BadSettings, match=r"redis\+sentinel://.*redis\+cluster://") as refusal:
        Client(url)
    assert "hunter2" not in str(refusal.value)


def test_a_job_stays_where_earlier_releases_put_it():
    prefixes = " ".join(partition.prefix for partition in CLUSTER.with_coordinator)
    assert sha256(prefixes.encode()).hexdigest()[:16] == "921ef981b0c107b8"
    assert CLUSTER.partition_of("daily-2026").prefix == "sudokuq:{71}:"


@pytest.mark.parametrize("primaries", [3, 10, 64])
def test_primaries_with_equal_runs_of_slots_get_equal_shares_of_partitions(primaries):
    shares = Counter(each.slot * primaries // 16384 for each in CLUSTER.partitions)
    assert len(shares) == primaries
    assert max(shares.values()) - min(shares.values()) <= 2


def test_new_ids_fill_a_task_in_one_partition_and_then_go_to_every_other():
    job_ids = new_ids(256 * 128)
    assert len(set(job_ids)) == len(job_ids)
    assert set(Counter(map(CLUSTER.partition_of, job_ids)).values()) == {256}
    assert len(set(map(CLUSTER.partition_of, job_ids[:256]))) <= 2
    assert len({CLUSTER.partition_of(new_batch_id()) for _ in range(128)}) == 128
