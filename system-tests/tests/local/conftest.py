import subprocess

import pytest


@pytest.fixture
def isolated(user):
    """Skips the test where the system gives this user no mount namespace."""
    command = ["unshare", "--mount", *(["--map-root-user"] if user.uid else []), "true"]
    try:
        subprocess.run([*user.prefix, *command], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this system has no mount namespaces for the user")
