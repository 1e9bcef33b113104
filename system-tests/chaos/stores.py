"""The blob store as the agent and the harness reach it, by a path that has no link on it."""

from pathlib import Path

from botocore.config import Config
from botocore.session import Session

from rig import S3
from rig.buckets import BUCKET


class Folder:
    """A symbolic link to a volume, so that the volume can be taken away."""

    def __init__(self, parent: Path) -> None:
        self.path = parent / "blobs"
        self.root = str(self.path)
        (parent / "volume").mkdir()
        self.mount("volume")

    def mount(self, target: str) -> None:
        draft = self.path.with_suffix(".new")
        draft.symlink_to(target)
        draft.replace(self.path)

    def write(self, uri: str, content: bytes) -> None:
        draft = Path(f"{uri}.draft")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(uri)


class Bucket:
    def __init__(self, server: S3) -> None:
        self.server = server
        self.root = server.root
        self._client = Session().create_client(
            "s3",
            endpoint_url=server.url,
            region_name="us-east-1",
            aws_access_key_id=server.key,
            aws_secret_access_key=server.secret,
            config=Config(proxies={}),
        )

    def write(self, uri: str, content: bytes) -> None:
        key = uri.removeprefix(f"{self.root}/")
        self._client.put_object(Bucket=BUCKET, Key=key, Body=content)


Store = Folder | Bucket
