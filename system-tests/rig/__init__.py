"""Starts the built package, in one process or in many, for tests and benchmarks.

Every server listens on a free loopback port and keeps its files in the folder that it
is given. Each is a context manager that starts it and, at the end, stops it.
"""

from rig.agents import Agents
from rig.api import Api
from rig.cluster import Cluster
from rig.installation import Installation, Service
from rig.kube import Kubernetes
from rig.package import LAUNCHER, turboprop
from rig.processes import Server, eventually, free_port
from rig.s3 import S3
from rig.sandbox import Sandbox
from rig.users import User

__all__ = [
    "LAUNCHER",
    "S3",
    "Agents",
    "Api",
    "Cluster",
    "Installation",
    "Kubernetes",
    "Sandbox",
    "Server",
    "Service",
    "User",
    "eventually",
    "free_port",
    "turboprop",
]
