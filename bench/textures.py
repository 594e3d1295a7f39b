"""Times KTX2 encoding beside basisu, each as a whole process. Set BASISU to that program."""

import base64
import json
import os
import shutil
import statistics
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measure import MUSTER, WORK, Command, measure, print_header, print_row

BASISU_OPTIONS = {"etc1s": ["-q", "128"], "uastc": ["-uastc", "-uastc_level", "1"]}


@dataclass(frozen=True)
class Encoded:
    seconds: float
    size: int
    psnr: float


def poster_of(image: Path, is_normal_map: bool) -> Path:
    """A model of one triangle that shows the image."""
    copy = Path(shutil.copy(image, WORK / f"poster{image.suffix}"))
    data = struct.pack("<15f", 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1)
    colour = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "alphaMode": "BLEND"}
    floats = {"bufferView": 0, "componentType": 5126, "count": 3}
    model = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"normalTexture": {"index": 0}} if is_normal_map else colour],
        "textures": [{"source": 0}],
        "images": [{"uri": copy.name}],
        "accessors": [floats | {"type": "VEC3"}, floats | {"type": "VEC2", "byteOffset": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
    }
    path = WORK / "poster.gltf"
    path.write_text(json.dumps(model))
    return path


def run(command: Command, image: Path, folder: Path) -> Encoded:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    seconds = measure(command, runs=3, budget_seconds=2).seconds
    [output] = folder.glob("*.ktx2")
    psnr = float(subprocess.check_output([MUSTER.with_name("muster-psnr"), image, output]))
    return Encoded(seconds, output.stat().st_size, psnr)


def encode_both(image: Path, codec: str) -> tuple[Encoded, Encoded]:
    is_normal_map = "normal" in image.name.lower()
    folder = WORK / "output-texture"
    poster = poster_of(image, is_normal_map)
    ours: Command = [MUSTER, "optimize", poster, "-o", folder / "out.gltf", "--texture-format", codec]
    options = [*BASISU_OPTIONS[codec], "-ktx2", "-mipmap", *(["-linear"] if is_normal_map else [])]
    theirs: Command = [os.environ["BASISU"], *options, "-file", image, "-output_file", folder / "out.ktx2"]
    return run(ours, image, folder), run(theirs, image, folder)


def compare_encoders(images: list[Path]) -> None:
    """An image with "normal" in its name is taken for a normal map."""
    print_header(["Codec", "Image", "Times as fast", "dB", "dB above basisu", "Size, of basisu's"], 2)
    for codec in BASISU_OPTIONS:
        rows: list[tuple[float, ...]] = []
        for image in images:
            ours, theirs = encode_both(image, codec)
            rows.append((theirs.seconds / ours.seconds, ours.psnr, ours.psnr - theirs.psnr, ours.size / theirs.size))
            print_row([codec, image.name, *(f"{value:.2f}" for value in rows[-1])])
        columns = list(zip(*rows, strict=True))
        summaries = {"least": map(min, columns), "median": map(statistics.median, columns), "most": map(max, columns)}
        for name, values in summaries.items():
            print_row([codec, name, *(f"{value:.2f}" for value in values)])
