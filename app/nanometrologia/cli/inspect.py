"""`nanometrologia inspect`: what would be measured in each file, and at what scale."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nanometrologia.cli.loading import loading

if TYPE_CHECKING:
    from nanometrologia.micrograph import Micrograph


def inspect(
    files: Annotated[list[Path], typer.Argument(help="Images. Their side files are found beside them.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list with one object for each file.")] = False,
) -> None:
    """Show each file's pixel size, data bar and imaging conditions."""
    with loading():
        from nanometrologia.micrograph import UnreadableFile, read_micrographs, split_side_files

    records: list[dict[str, Any]] = []
    images, strays = split_side_files(files)
    for path in (*images, *strays):
        try:
            micrographs = read_micrographs(path)
        except UnreadableFile as error:
            typer.echo(str(error), err=True)
            unknown = dict.fromkeys(("pixel_size_nm", "pixel_size_source", "sample_rows"))
            records.append({"file": str(path), **unknown, "error": str(error)})
            continue
        pages = [_record(micrograph) for micrograph in micrographs]
        records.append({"file": str(path), **pages[0], "further_pages": pages[1:], "error": None})
        if not as_json:
            for micrograph in micrographs:
                typer.echo("\n  ".join([micrograph.name, *_description(micrograph)]))
    if as_json:
        typer.echo(json.dumps(records, indent=2))
    if any(record["error"] for record in records):
        raise typer.Exit(1)


def _record(micrograph: "Micrograph") -> dict[str, Any]:
    scale, (height, width) = micrograph.scale, micrograph.pixels.shape
    return {
        "pixel_size_nm": scale and scale.x_nm,
        "pixel_size_y_nm": scale and scale.y_nm,
        "pixel_size_source": scale and scale.source,
        "doubt": micrograph.doubt,
        "sample_rows": micrograph.area.bottom,
        "area": asdict(micrograph.area),
        "page": micrograph.page,
        "width": width,
        "height": height,
        "instrument": micrograph.instrument,
        "notes": micrograph.notes,
    }


def _description(micrograph: "Micrograph") -> Iterator[str]:
    scale, area, (height, width) = micrograph.scale, micrograph.area, micrograph.pixels.shape
    if scale is None:
        yield f"pixel size: none. {micrograph.doubt or 'The file states no scale.'}"
    else:
        sizes = dict.fromkeys(f"{size_nm:.6g}" for size_nm in (scale.x_nm, scale.y_nm))
        yield f"pixel size: {' × '.join(sizes)} nm ({scale.source})"
    yield f"sample: {area.right - area.left} × {area.bottom - area.top} of {width} × {height} pixels ({area.source})"
    for field, text in micrograph.instrument.items():
        yield f"{field.replace('_', ' ')}: {text}"
    yield from micrograph.notes
