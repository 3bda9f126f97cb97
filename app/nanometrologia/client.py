"""A small client of the REST API, for scripts and notebooks."""

import os
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import httpx
from rich.console import Console
from rich.progress import Progress

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.micrograph import IMAGE_SUFFIXES, SIDE_SUFFIXES, side_files_among

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]

_PAGE = 10_000
_POLL_S = 0.5


class ServerError(NanoMetrologIAError):
    """The server refused, or could not be reached: `status` is then None."""

    def __init__(self, message: str, status: int | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Client:
    """`url` is the address of the home page, and `token` comes from `nanometrologia token create`."""

    def __init__(self, url: str, token: str, *, progress: bool = True) -> None:
        self._url, self._shows_progress = url.rstrip("/"), progress
        self._http = httpx.Client(
            base_url=f"{self._url}/api/v1",
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(600, connect=10),
            # A proxy named in the environment cannot reach this computer's server, and must not see its token.
            trust_env=httpx.URL(url).host not in ("localhost", "127.0.0.1", "::1"),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def measure(
        self, paths: Paths, name: str | None = None, *, pixel_size: float | str | None = None, **fields: Any
    ) -> int:
        """Make a sample of files or folders, wait for its analysis, and return its id.

        Each file that is left or held out of the result gives a warning. `fields` are as for `create_sample`.
        """
        files = _image_files(paths)
        default_name = files[0].name if len(files) == 1 else files[0].resolve().parent.name
        sample_id = self.create_sample(name or default_name, **fields)
        self.upload(sample_id, files, pixel_size=pixel_size)
        self.wait(sample_id)
        for left_out in self.summary(sample_id)["sample"]["left_out"]:
            warnings.warn(left_out["reason"], stacklevel=2)
        for image in self.images(sample_id):
            if image["held_out"]:
                advice = "Look at its outlines, and `accept` it if they are right."
                warnings.warn(
                    f"{image['name']} is held out of the result. {image['unlike_reason']}. {advice}", stacklevel=2
                )
        return sample_id

    def create_sample(self, name: str, **fields: Any) -> int:
        """`fields` may hold `lot`, `notes`, and `method_id` or `method`."""
        return self.request("POST", "/samples", json={"name": name, **fields})["id"]

    def upload(self, sample_id: int, paths: Paths, *, pixel_size: float | str | None = None) -> list[dict[str, Any]]:
        """Send files, or the images directly in folders, each with its side files. Sending one twice is harmless.

        `pixel_size`, in nm or as text such as "0.5 µm", is for images that state none.
        """
        images, chosen = [], _image_files(paths)
        beside = (path for folder in {path.parent for path in chosen} for path in folder.iterdir())
        sides = side_files_among(beside, chosen)
        with self._progress() as progress:
            for path in progress.track(chosen, description="Uploading"):
                with ExitStack() as opened:
                    files = [
                        ("files", (one.name, opened.enter_context(one.open("rb")))) for one in (path, *sides[path])
                    ]
                    data = {} if pixel_size is None else {"pixel_size": str(pixel_size)}
                    images += self.request("POST", f"/samples/{sample_id}/images", files=files, data=data)
        return images

    def wait(self, sample_id: int, timeout_s: float | None = None) -> dict[str, Any]:
        """The sample, once both passes have ended for every image."""
        started = time.monotonic()
        with self._progress() as progress:
            task = progress.add_task("Analysing")
            while True:
                sample = self.request("GET", f"/samples/{sample_id}")
                counts = sample["image_counts"]
                left = counts["queued"] + counts["outlining"] + counts["refining"] * 2 / 3
                progress.update(task, total=counts["total"], completed=counts["total"] - left)
                if sample["status"] == "done":
                    return sample
                if timeout_s is not None and time.monotonic() - started > timeout_s:
                    raise TimeoutError(f"Sample {sample_id} is still being analysed after {timeout_s:g} s.")
                time.sleep(_POLL_S)

    def summary(self, sample_id: int) -> dict[str, Any]:
        return self.request("GET", f"/samples/{sample_id}/summary.json")

    def images(self, sample_id: int) -> list[dict[str, Any]]:
        return self.request("GET", f"/samples/{sample_id}/images")

    def accept(self, image_id: int) -> None:
        """Let an image that is unlike the training data count."""
        self.request("PUT", f"/images/{image_id}/accepted")

    def particles(self, sample_id: int, **filters: Any) -> list[dict[str, Any]]:
        """The rows of particles.csv, which `pandas.DataFrame` takes. A filter is, for example, `counted=True`."""
        while True:
            revision = self._revision(sample_id)
            rows: list[dict[str, Any]] = []
            while True:
                query = filters | {"offset": len(rows), "limit": _PAGE}
                page = self.request("GET", f"/samples/{sample_id}/particles", params=query)
                rows += page["items"]
                if len(rows) >= page["total"]:
                    break
            if page["offset"] == 0 or self._revision(sample_id) == revision:  # else a change has shifted the pages
                return rows

    def download(self, sample_id: int, file: str, to: AnyPath = ".", **query: Any) -> Path:
        """Save a file such as "report.pdf" or "workbook.xlsx". `to` is a folder that exists, or the file's path."""
        path = Path(to).expanduser()
        path = path / Path(file).name if path.is_dir() else path
        unfinished = path.with_name(f".{path.name}.part")
        with self._answer("GET", f"/samples/{sample_id}/{file}", params=query) as response:
            try:
                with unfinished.open("wb") as out:
                    out.writelines(response.iter_bytes())
                return unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route under /api/v1 that answers with JSON. `options` go to httpx: `json`, `params`, `files`."""
        with self._answer(method, path, **options) as response:
            return response.json() if response.read() else None

    @contextmanager
    def _answer(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except httpx.TransportError as error:
            raise ServerError(f"The server at {self._url} cannot be reached ({error}). Check that it runs.") from error

    def _refusal(self, response: httpx.Response) -> ServerError:
        response.read()
        try:
            problem = response.json()["error"]
            return ServerError(problem["message"], response.status_code, problem["code"])
        except (ValueError, KeyError, TypeError):  # a proxy's answer, or another program's
            message = (
                f"{self._url} answered with status {response.status_code}. Check that it is the home page's address."
            )
            return ServerError(message, response.status_code)

    def _revision(self, sample_id: int) -> int:
        return self.request("GET", f"/samples/{sample_id}")["revision"]

    def _progress(self) -> Progress:
        return Progress(console=Console(stderr=True), disable=not self._shows_progress)


def _image_files(paths: Paths) -> list[Path]:
    files = []
    for path in (Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)):
        if path.is_dir():
            entries = (entry for entry in sorted(path.iterdir()) if entry.is_file() and not entry.name.startswith("."))
            files += [entry for entry in entries if entry.suffix.lower() in IMAGE_SUFFIXES]
        elif not path.is_file():
            raise NanoMetrologIAError(f"There is no file or folder {path}.")
        elif path.suffix.lower() not in SIDE_SUFFIXES:  # those go with their images
            files.append(path)
    if not files:
        raise NanoMetrologIAError(f"No image was found. A folder must hold {', '.join(IMAGE_SUFFIXES)} files directly.")
    return files
