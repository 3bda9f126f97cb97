"""`nanometrologia serve`."""

from typing import Annotated

import typer

from nanometrologia.cli.loading import loading


def serve(
    host: Annotated[
        str, typer.Option(help="Address to listen on. 0.0.0.0 lets other computers connect.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8000, or the next that is free. 0 takes any.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the sign-in link in a browser.")] = True,
    worker: Annotated[bool, typer.Option(help="Analyse images here, and not only in `nanometrologia worker`.")] = True,
    link: Annotated[
        bool | None,
        typer.Option(
            help="Print the first admin's sign-in link. Default: unless they have a password or there is a public URL."
        ),
    ] = None,
) -> None:
    """Run the web application and its REST API."""
    with loading():
        from nanometrologia.settings import read_settings
        from nanometrologia.web.server import run

    run(read_settings(), host, port, open_browser=browser, analyse=worker, with_link=link)
