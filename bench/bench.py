"""Times muster beside its peers, as Markdown tables. Set GLTFPACK to a native gltfpack 1.2 or later."""

import argparse
import json
import os
import subprocess
from pathlib import Path

from measure import MUSTER, PROJECT, WORK, Command, measure, print_header, print_row, sample
from textures import compare_encoders

GLTF_TRANSFORM = PROJECT / "node_modules/.bin/gltf-transform"
# Once a frame of the published method takes this long, it is not run on larger armies.
SLOWEST_REFERENCE_MS = 10_000


def version_of(command: Command) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return (result.stdout + result.stderr).strip().splitlines()[0]


def optimizers(source: Path, output: Path) -> dict[str, Command]:
    off = ["--compress", "false", "--simplify", "false", "--texture-compress", "false"]
    commands: dict[str, Command] = {"muster": [MUSTER, "optimize", source, "-o", output]}
    if gltfpack := os.environ.get("GLTFPACK"):
        commands["gltfpack"] = [gltfpack, "-noq", "-mm", "-i", source, "-o", output]
    commands["glTF-Transform"] = [GLTF_TRANSFORM, "optimize", source, output, *off]
    return commands


def web_optimizers(source: Path, output: Path) -> dict[str, Command]:
    commands: dict[str, Command] = {"muster": [MUSTER, "optimize", source, "-o", output, "--preset", "web"]}
    if gltfpack := os.environ.get("GLTFPACK"):
        commands["gltfpack"] = [gltfpack, "-cc", "-tc", "-kn", "-ke", "-i", source, "-o", output]
    commands["glTF-Transform"] = [GLTF_TRANSFORM, "optimize", source, output, "--texture-compress", "webp"]
    return commands


def draws_of(model: Path) -> str:
    audit = json.loads(subprocess.check_output([MUSTER, "audit", model, "--json"]))
    return f"{audit['draws']:,}"


def verdict_on(source: Path, output: Path) -> str:
    result = subprocess.run([MUSTER, "verify", source, output, "--json"], capture_output=True, check=False)
    verdict = json.loads(result.stdout)
    return "same" if verdict.get("same") else ", ".join(sorted({d["kind"] for d in verdict.get("differences", [])}))


def name_of(model: Path) -> str:
    return model.parent.name if model.stem == "scene" else model.stem


def corpus_scenes() -> list[Path]:
    return sorted((Path(os.environ.get("MUSTER_CORPUS", PROJECT / "../shared/corpus")) / "scenes").rglob("*.gl*"))


def default_models() -> list[Path]:
    generated = [
        sample("town", "town.glb", 400),
        sample("town", "large-town.glb", 6400),
        sample("traffic", "traffic.glb", 48),
        sample("works", "works.glb", 20000),
    ]
    return [*generated, *corpus_scenes()]


def compare_optimizers(models: list[Path]) -> None:
    output = WORK / "output.glb"
    print_header(["Input", "Tool", "Verify finds", "ms", "Peak MB", "Draws", "File MB", "Times muster's"], 3)
    for model in models:
        label = f"{name_of(model)}, {draws_of(model)} draws"
        ours = 0.0
        for tool, command in optimizers(model, output).items():
            try:
                timing = measure(command, output)
            except subprocess.CalledProcessError:
                print_row([label, tool, "fails", "", "", "", "", ""])
                continue
            ours = ours or timing.seconds
            size = f"{output.stat().st_size / 1e6:.1f}"
            ratio = f"{timing.seconds / ours:.1f}"
            print_row([label, tool, verdict_on(model, output), *timing.cells(), draws_of(output), size, ratio])
            label = ""
            if tool != "muster":
                continue
            for row, inner in {
                "library": ["muster-in-memory", model],
                "floor": ["muster-floor", model, output],
            }.items():
                spent = float(subprocess.check_output([MUSTER.with_name(str(inner[0])), *map(str, inner[1:])]))
                print_row(["", row, "", f"{spent:,.0f}", "", "", "", f"{spent / 1000 / ours:.2f}"])


def compare_downloads(models: list[Path]) -> None:
    output = WORK / "output.glb"
    print_header(["Input", "Tool", "kB after brotli", "Draws", "ms", "Peak MB"], 2)
    for model in models:
        label = name_of(model)
        for tool, command in web_optimizers(model, output).items():
            try:
                timing = measure(command, output)
            except subprocess.CalledProcessError:
                print_row([label, tool, "fails", "", "", ""])
            else:
                size = int(subprocess.check_output(["node", PROJECT / "bench/brotli_size.mjs", output]))
                print_row([label, tool, f"{size / 1000:,.0f}", draws_of(output), *timing.cells()])
            label = ""


def time_three(models: list[Path]) -> None:
    pairs: list[Path] = []
    for model in models:
        pairs += [model, WORK / "for-three" / f"{name_of(model)}.glb"]
        subprocess.run([MUSTER, "optimize", model, "-o", pairs[-1], "--quiet"], check=True)
    subprocess.run(["node", PROJECT / "bench/three.mjs", *pairs], check=True)


def time_audit_and_verify() -> None:
    library = sample("library", "library", 21864)
    works = sample("works", "works.glb", 20000)
    output = WORK / "output.glb"
    print_header(["Job", "ms", "Peak MB"], 1)
    jobs: dict[str, Command] = {
        "`audit --json`, 21,864 files": [MUSTER, "audit", library, "--json"],
        "Node script that reads the same JSON chunks": ["node", "bench/census.mjs", library],
        "`audit --deep --json`, the same files": [MUSTER, "audit", library, "--deep", "--json"],
        "`optimize` works": [MUSTER, "optimize", works, "-o", output],
        "`verify` works": [MUSTER, "verify", works, output],
    }
    for job, command in jobs.items():
        print_row([job, *measure(command).cells()])


def time_tilesets() -> None:
    output = WORK / "output-tiles"
    print_header(["Tiles", "Tool", "ms", "Peak MB", "ms a tile"], 2)
    for count in (600, 6000):
        folder = sample("tiles", f"tiles-{count}", count)
        ours: Command = [MUSTER, "optimize", folder / "tileset.json", "-o", output]
        jobs: dict[str, Command] = {
            "muster": ours,
            "muster, one thread": [*ours, "--threads", "1"],
            "glTF-Transform, one process": ["node", "bench/transform_tiles.mjs", folder, output],
        }
        for tool, command in jobs.items():
            timing = measure(command, output, budget_seconds=15)
            print_row([f"{count:,}", tool, *timing.cells(), f"{1000 * timing.seconds / count:.2f}"])


def time_crowds() -> None:
    def battle(units: int, capacity: int) -> None:
        options = ["--scenario", "field", "--units", str(units), "--capacity", str(capacity), "--frames", "90"]
        result = json.loads(subprocess.check_output([MUSTER, "battle", "--no-draw", *options, "--json"]))
        times = [f"{result['ms'][stage]:.3f}" for stage in ("simulate", "lists", "plainCopy")]
        print_row([f"{units:,}", f"{capacity:,}", f"{result['instances']:,}", *times])

    print_header(["Units", "Pool", "Instances", "Simulate ms", "Lists ms", "Plain copy ms"], 0)
    for units, capacity in [(1000, 1000), (1000, 1_000_000), *((n, n) for n in (64_000, 6_400_000, 638_734))]:
        battle(units, capacity)
    print()
    if yardstick := os.environ.get("PRIVATE_LISTS"):
        print("Private lists:", subprocess.check_output([yardstick, "638734"], text=True).strip())
    print(
        "InstancedMesh2:",
        subprocess.check_output(["node", PROJECT / "bench/instanced_mesh.mjs", "638734"], text=True).strip(),
    )


def time_drawing() -> None:
    def battle(units: int, path: str, last_frame: float) -> dict[str, float]:
        frames = max(3, min(60, round(3000 / last_frame)))
        options = ["--scenario", "field", "--units", str(units), "--path", path, "--frames", str(frames)]
        result = json.loads(subprocess.check_output([MUSTER, "battle", "--headless", *options, "--json"]))
        return dict(result["ms"], instances=result["instances"])

    rts = json.loads(
        subprocess.check_output([MUSTER, "battle", "--headless", "--scenario", "rts", "--frames", "30", "--json"])
    )
    print(f"{rts['device']}; rts: {rts['draws']} draws, {rts['batches']} batches, {rts['ms']['frame']:.1f} ms")
    stages = {"simulate": "Simulate", "upload": "Upload", "gpuUpload": "GPU: copy", "gpuCull": "cull"}
    stages |= {"gpuShadows": "shadows", "gpuFar": "far tier", "gpuDraw": "draw", "frame": "Frame"}
    print_header(["Units", "In view", *stages.values(), "Reference frame", "Times ours"], 0)
    ours = theirs = {"frame": 50.0}
    for units in (5_000, 20_000, 100_000, 638_734, 2_000_000, 5_000_000, 10_000_000):
        ours = battle(units, "gpu", 3 * ours["frame"])
        versus = ["", ""]
        if theirs["frame"] < SLOWEST_REFERENCE_MS:
            theirs = battle(units, "reference", 3 * theirs["frame"])
            versus = [f"{theirs['frame']:,.1f}", f"{theirs['frame'] / ours['frame']:.1f}"]
        print_row([f"{units:,}", f"{ours['instances']:,}", *(f"{ours[stage]:,.1f}" for stage in stages), *versus])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", type=Path, help="(default: generated scenes, and the corpus); for textures, images"
    )
    parser.add_argument(
        "--only",
        choices=["models", "web", "textures", "three", "audit", "tiles", "crowds", "drawing"],
        default="models",
        help="(default: models)",
    )
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    gltfpack = os.environ.get("GLTFPACK")
    peer = version_of([gltfpack, "-v"]) if gltfpack else "no gltfpack (set GLTFPACK)"
    transform = version_of([GLTF_TRANSFORM, "--version"])
    print(f"{version_of([MUSTER, '--version'])}, {peer}, glTF-Transform {transform}, {os.cpu_count()} cores")
    models = [model.resolve() for model in options.models]
    if options.only == "models":
        compare_optimizers(models or default_models())
    elif options.only == "web":
        compare_downloads(models or corpus_scenes())
    elif options.only == "textures":
        compare_encoders(models)
    elif options.only == "three":
        time_three(models or [*corpus_scenes(), sample("works", "works.glb", 20000)])
    elif options.only == "audit":
        time_audit_and_verify()
    elif options.only == "tiles":
        time_tilesets()
    elif options.only == "crowds":
        time_crowds()
    else:
        time_drawing()


if __name__ == "__main__":
    main()
