"""Rebuild frontend/static/vendor. Needs npm; nobody else does, because the result is committed.

python frontend/vendoring/build.py
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
VENDOR = HERE.parent / "static" / "vendor"

VERSIONS = {
    "@fontsource-variable/inter": "6.0.1",
    "esbuild": "0.28.2",
    "lucide-static": "1.94.0",
    "ol": "10.11.0",
    "plotly.js-cartesian-dist-min": "4.1.1",
    "swagger-ui-dist": "5.36.0",
}
COPIES = {
    "inter.woff2": "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2",
    "ol.css": "ol/ol.css",
    "plotly.js": "plotly.js-cartesian-dist-min/plotly-cartesian.min.js",
    "swagger-ui/swagger-ui-bundle.js": "swagger-ui-dist/swagger-ui-bundle.js",
    "swagger-ui/swagger-ui-bundle.js.LICENSE.txt": "swagger-ui-dist/swagger-ui-bundle.js.LICENSE.txt",
    "swagger-ui/swagger-ui.css": "swagger-ui-dist/swagger-ui.css",
}


def run(program: str, *arguments: str, folder: Path) -> None:
    subprocess.run([shutil.which(program) or program, *arguments], cwd=folder, check=True)


def bundle_openlayers(folder: Path) -> set[str]:
    """Bundle the exports that openlayers.js lists, and return the names of the packages that went in."""
    shutil.copy(HERE / "openlayers.js", folder)
    options = ["--bundle", "--minify", "--format=esm", "--metafile=meta.json", f"--outfile={VENDOR / 'ol.js'}"]
    run("npx", "esbuild", "openlayers.js", *options, folder=folder)
    (output,) = json.loads((folder / "meta.json").read_text(encoding="utf-8"))["outputs"].values()
    paths = [name.split("/") for name in output["inputs"] if name.startswith("node_modules/")]
    return {"/".join(parts[1:3]) if parts[1].startswith("@") else parts[1] for parts in paths}


def write_icons(modules: Path) -> None:
    """One sprite of the Lucide icons that icons.txt names. The style sheet sets their stroke."""
    ElementTree.register_namespace("", "http://www.w3.org/2000/svg")
    sprite = ElementTree.Element("svg")
    for name in sorted(set((HERE / "icons.txt").read_text(encoding="utf-8").split())):
        shapes = ElementTree.parse(modules / "lucide-static" / "icons" / f"{name}.svg").getroot()
        ElementTree.SubElement(sprite, "symbol", id=name, viewBox="0 0 24 24").extend(shapes)
    (VENDOR / "icons.svg").write_bytes(ElementTree.tostring(sprite))


def write_licences(modules: Path, packages: set[str]) -> None:
    sections = []
    for package in sorted(packages):
        about = json.loads((modules / package / "package.json").read_text(encoding="utf-8"))
        files = [path for path in (modules / package).iterdir() if path.stem.upper() in {"LICENSE", "NOTICE"}]
        texts = [path.read_text(encoding="utf-8").strip() for path in sorted(files)]
        sections.append("\n\n".join([f"==== {package} {about['version']} ({about['license']}) ====", *texts]))
    (VENDOR / "LICENSES.txt").write_text("\n\n\n".join(sections) + "\n", encoding="utf-8")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "package.json").write_text(json.dumps({"dependencies": VERSIONS}), encoding="utf-8")
        run("npm", "install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", folder=folder)
        modules = folder / "node_modules"
        for target, source in COPIES.items():
            (VENDOR / target).parent.mkdir(exist_ok=True)
            shutil.copy(modules / source, VENDOR / target)
        write_icons(modules)
        write_licences(modules, (set(VERSIONS) - {"esbuild"}) | bundle_openlayers(folder))


if __name__ == "__main__":
    main()
