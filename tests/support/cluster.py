"""A Ray cluster of two nodes on loopback. It prints its address, and kills its second node on a line of input."""

import os
import sys

from trimwick.engines.ray.cluster import PRIVATE, without_dashboard

os.environ.update(PRIVATE)

from ray.cluster_utils import Cluster

cluster = Cluster()
quick_to_notice = {"health_check_period_ms": 500, "health_check_failure_threshold": 4}
small = {"num_cpus": 1, "object_store_memory": 80 * 2**20}
try:
    with without_dashboard():
        cluster.add_node(include_dashboard=False, _system_config=quick_to_notice, **small)
        second = cluster.add_node(**small)
    print(cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(second, allow_graceful=False)
        print("killed", flush=True)
finally:
    cluster.shutdown()
