"""`nanometrologia train`."""

from pathlib import Path
from typing import Annotated

import typer

from nanometrologia.resources import resource_dir


def train(
    out: Annotated[Path, typer.Option(file_okay=False, help="Folder for the new model pack.")],
    data: Annotated[Path | None, typer.Option(file_okay=False, help="Folder with the recipe's real sets.")] = None,
    recipe: Annotated[Path | None, typer.Option(dir_okay=False, help="Default: the shipped pack's recipe.")] = None,
    work: Annotated[Path, typer.Option(file_okay=False, help="Folder for scenes and checkpoints.")] = Path("runs"),
) -> None:
    """Train a model pack from a recipe. Run it again to resume."""
    from nanometrologia.training.extra import require_train_extra

    require_train_extra()
    from nanometrologia.training.build import PackBuilder
    from nanometrologia.training.recipe import read_recipe

    PackBuilder(read_recipe(recipe or resource_dir("models") / "recipe.toml"), data, work, out).build()
    typer.echo(f"The pack is in {out}. Use it with: nanometrologia measure --model {out}")
