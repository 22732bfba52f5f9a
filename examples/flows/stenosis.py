"""Writes stenosis.vti and stenosis.stl: a vessel with a narrowing, and the flow through it.

The vessel runs along x through the box [0, 240] x [-32, 32]^2. Its mesh reaches beyond both ends, so that
its caps stop no agent. The flow is that of lubrication theory: each section has Poiseuille's profile and
the same flux, and the streamlines keep their share of the radius, which leaves no divergence.

usage: python3 stenosis.py [FOLDER]
"""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LENGTH, HALF_WIDTH, SPACING = 240, 32, 2
RADIUS, NARROWING, THROAT, SPREAD = 30, 12, 100, 25
OVERHANG, SIDES = 10, 40
BLOCK_BYTES = 1 << 15


def radius(x: Array) -> Array:
    bump: Array = np.exp(-(((x - THROAT) / SPREAD) ** 2))
    return RADIUS - NARROWING * bump


def velocity(x: Array, y: Array, z: Array) -> Array:
    """The components come last. The speed is 1 in the middle of the inlet, and 0 outside the wall."""
    wall = radius(x)
    slope = 2 * (x - THROAT) / SPREAD**2 * (RADIUS - wall)
    along = (RADIUS / wall) ** 2 * np.maximum(1 - (y**2 + z**2) / wall**2, 0)
    return np.stack([along, along * y * slope / wall, along * z * slope / wall], axis=-1)


def write_flow(path: Path) -> None:
    across = np.arange(-HALF_WIDTH, HALF_WIDTH + 1, SPACING, dtype=float)
    along = np.arange(0, LENGTH + 1, SPACING, dtype=float)
    z, y, x = np.meshgrid(across, across, along, indexing="ij")
    # Five decimal places are plenty, and the zeros that follow them compress well.
    data = (np.rint(velocity(x, y, z) * 2**16).astype(int) / 2**16).astype("<f4").tobytes()
    blocks = [zlib.compress(data[at : at + BLOCK_BYTES], 9) for at in range(0, len(data), BLOCK_BYTES)]
    sizes = [len(blocks), BLOCK_BYTES, len(data) % BLOCK_BYTES, *map(len, blocks)]
    extent = f"0 {len(along) - 1} 0 {len(across) - 1} 0 {len(across) - 1}"
    head = f"""<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" compressor="vtkZLibDataCompressor">
  <ImageData WholeExtent="{extent}" Origin="0 {-HALF_WIDTH} {-HALF_WIDTH}"
             Spacing="{SPACING} {SPACING} {SPACING}">
    <Piece Extent="{extent}">
      <PointData Vectors="velocity">
        <DataArray type="Float32" Name="velocity" NumberOfComponents="3" format="appended" offset="0"/>
      </PointData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
   _"""
    tail = b"\n  </AppendedData>\n</VTKFile>\n"
    path.write_bytes(head.encode() + struct.pack(f"<{len(sizes)}I", *sizes) + b"".join(blocks) + tail)


def write_wall(path: Path) -> None:
    curved = range(THROAT - 70, THROAT + 71, 4)
    stations = np.array([-OVERHANG, *curved, LENGTH + OVERHANG], dtype=float)
    x, angle = np.meshgrid(stations, np.arange(SIDES) * 2 * np.pi / SIDES, indexing="ij")
    rings = np.stack([x, radius(x) * np.cos(angle), radius(x) * np.sin(angle)], axis=-1)
    turned = np.roll(rings, -1, axis=1)
    halves = [(rings[:-1], turned[:-1], turned[1:]), (rings[:-1], turned[1:], rings[1:])]
    triangles = np.concatenate([np.stack(corners, axis=2).reshape(-1, 9) for corners in halves])
    facets = b"".join(struct.pack("<12x9f2x", *triangle) for triangle in triangles)
    path.write_bytes(struct.pack("<80sI", b"A vessel with a stenosis", len(triangles)) + facets)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    write_flow(folder / "stenosis.vti")
    write_wall(folder / "stenosis.stl")
