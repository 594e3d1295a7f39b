"""Packs a finished build as a tarball, a conda package and two npm packages, in BUILD/package. Run `pixi run package`.

Those of the program hold the same tree, which needs only glibc: every other library is in lib/muster, with its licence.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"]).resolve()
PROJECT = Path(__file__).resolve().parent.parent
GLIBC = "2.28"  # of the sysroot in pixi.toml
# ImGui's SDL2 opens it at start-up, where ldd cannot see.
OPENED_LATE = {"libSDL2-2.0.so.0": "libSDL3.so.0"}


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if not path.is_dir())


def is_binary(path: Path) -> bool:
    return not path.is_symlink() and path.read_bytes().startswith(b"\x7fELF")


def find_libraries(binaries: list[Path]) -> dict[str, Path]:
    """The environment's libraries that the binaries load, by the name that they ask for."""
    found: dict[str, Path] = {}
    for name, path in re.findall(r"(\S+) => (/.+) \(0x", output_of("ldd", *binaries)):
        if Path(path).resolve().is_relative_to(ENVIRONMENT / "lib"):
            found[name] = Path(path).resolve()
    return found


def copy_licences(libraries: set[Path], folder: Path) -> None:
    for record in (ENVIRONMENT / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if any(ENVIRONMENT / file in libraries for file in package["files"]):
            own = folder / f"{package['name']}-{package['version']}"
            texts = Path(package["extracted_package_dir"]) / "info/licenses"
            if texts.exists():
                shutil.copytree(texts, own)
            own.mkdir(parents=True, exist_ok=True)
            (own / "SPDX").write_text(f"{package['license']}\n")


def make_tree(build: Path, tree: Path) -> None:
    output_of("cmake", "--install", build, "--prefix", tree, "--strip")
    own = [path for path in files_in(tree) if is_binary(path)]
    libraries = find_libraries(own)
    for late in [ENVIRONMENT / "lib" / name for opener, name in OPENED_LATE.items() if opener in libraries]:
        libraries |= {late.name: late.resolve()} | find_libraries([late])
    private = tree / "lib/muster"
    private.mkdir()
    for name, path in libraries.items():
        shutil.copy(path, private / name)
    output_of("strip", "--strip-unneeded", *files_in(private))
    output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", *files_in(private))
    output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/muster:$ORIGIN", *own)
    copy_licences(set(libraries.values()), tree / "share/doc/muster/licenses")


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def describe(path: Path, size_key: str) -> dict[str, str | int]:
    content = path.read_bytes()
    return {"sha256": hashlib.sha256(content).hexdigest(), size_key: len(content)}


def make_channel(tree: Path, version: str, channel: Path) -> Path:
    """Writes the package, and the index that makes its folder a channel."""
    index = {"name": "muster", "version": version, "build": "0", "build_number": 0, "subdir": "linux-64"}
    index |= {"depends": [f"__glibc >={GLIBC}"], "license": "MIT"}
    paths = [
        describe(path, "size_in_bytes")
        | {"_path": str(path.relative_to(tree)), "path_type": "softlink" if path.is_symlink() else "hardlink"}
        for path in files_in(tree)
    ]
    (tree / "info").mkdir()
    (tree / "info/index.json").write_text(json.dumps(index))
    (tree / "info/paths.json").write_text(json.dumps({"paths_version": 1, "paths": paths}))
    package = channel / f"linux-64/muster-{version}-0.tar.bz2"
    package.parent.mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as archive:
        for path in files_in(tree):
            archive.add(path, path.relative_to(tree), filter=without_owner)
    for subdir, packages in {"linux-64": {package.name: index | describe(package, "size")}, "noarch": {}}.items():
        (channel / subdir).mkdir(exist_ok=True)
        (channel / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": packages}))
    return package


def pack_for_npm(source: Path, manual: str, version: str, folder: Path, add: Callable[[Path], object]) -> Path:
    stage = folder / "npm"
    shutil.copytree(source, stage)
    shutil.copy(PROJECT / "LICENSE", stage)
    shutil.copy(PROJECT / manual, stage / "README.md")
    manifest = json.loads((stage / "package.json").read_text()) | {"version": version}
    (stage / "package.json").write_text(json.dumps(manifest, indent=2))
    add(stage)
    name = output_of("npm", "pack", "--silent", "--pack-destination", folder, stage).strip()
    shutil.rmtree(stage)
    return folder / name


def make_npm_packages(tree: Path, version: str, folder: Path) -> list[Path]:
    def add_program(stage: Path) -> None:
        for part in ("bin", "lib/muster", "share/doc/muster/licenses"):
            shutil.copytree(tree / part, stage / part)

    def add_types(stage: Path) -> None:
        output_of(PROJECT / "node_modules/.bin/tsc", "-p", PROJECT / "js/tsconfig.json", "--outDir", stage / "types")

    return [
        pack_for_npm(PROJECT / "js/cli", "README.md", version, folder, add_program),
        pack_for_npm(PROJECT / "js/three", "docs/three.md", version, folder, add_types),
    ]


def main() -> None:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
    version = output_of(build / "bin/muster", "--version").split()[1]
    folder = build / "package"
    shutil.rmtree(folder, ignore_errors=True)
    tree = folder / f"muster-{version}"
    make_tree(build, tree)
    tarball = folder / f"muster-{version}-linux-x86_64.tar.gz"
    with tarfile.open(tarball, "w:gz", compresslevel=6) as archive:
        archive.add(tree, tree.name, filter=without_owner)
    for_npm = make_npm_packages(tree, version, folder)
    print(tarball, make_channel(tree, version, folder / "channel"), *for_npm, sep="\n")
    shutil.rmtree(tree)


if __name__ == "__main__":
    main()
