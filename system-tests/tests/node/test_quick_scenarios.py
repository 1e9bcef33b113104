"""The tests that `make test` runs on the stand-in node hold on the real one too."""

from cluster.test_namespaces import *
from cluster.test_pods import *
