"""Paints shaded spheres into an image with a depth buffer, so that any number take the same memory."""

import numpy as np

from ._files import Array

BATCH_PIXELS = 1 << 20
# A disc this wide covers a pixel's centre wherever it lies.
LEAST_RADIUS = 0.71
SPECK_REACH = 2
LIGHT = np.array([-0.35, 0.45, 0.82])


class Canvas:
    """Lengths are in pixels. Row 0 is the bottom, and greater depth is nearer the eye."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.depth = np.full(width * height, -np.inf)
        self.colors = np.zeros((width * height, 4), np.float32)

    @property
    def image(self) -> Array:
        return (self.colors * 255).astype(np.uint8).reshape(self.height, self.width, 4)

    def paint(self, centres: Array, radii: Array, colors: Array) -> None:
        radii = radii.clip(LEAST_RADIUS, max(self.width, self.height))
        reaches = np.floor(radii + 0.5).astype(int)
        # In a crowd most spheres are hidden, and for a speck one pixel is enough to tell.
        x, y = centres[:, :2].astype(int).clip(0, [self.width - 1, self.height - 1]).T
        hidden = (reaches <= SPECK_REACH) & (centres[:, 2] + 3 * radii < self.depth[y * self.width + x])
        reaches[hidden] = 0
        for reach in np.unique(reaches[~hidden]):
            rows = np.flatnonzero(reaches == reach)
            batch = max(BATCH_PIXELS // (2 * reach + 1) ** 2, 1)
            for first in range(0, len(rows), batch):
                chosen = rows[first : first + batch]
                self.stamp(centres[chosen], radii[chosen], colors[chosen], int(reach))

    def stamp(self, centres: Array, radii: Array, colors: Array, reach: int) -> None:
        around = np.arange(-reach, reach + 1)
        x, y = (np.floor(centres[:, [axis]]).astype(int) + around for axis in (0, 1))
        dx = np.where((x >= 0) & (x < self.width), x + 0.5 - centres[:, [0]], np.inf)
        dy = np.where((y >= 0) & (y < self.height), y + 0.5 - centres[:, [1]], np.inf)
        rise_squared = radii[:, None, None] ** 2 - dx[:, :, None] ** 2 - dy[:, None, :] ** 2
        sphere, i, j = np.nonzero(rise_squared >= 0)
        rise = np.sqrt(rise_squared[sphere, i, j])
        pixel = y[sphere, j] * self.width + x[sphere, i]
        depth = centres[sphere, 2] + rise
        # In order of depth, since the last of several writes to one pixel stays.
        seen = np.flatnonzero(depth > self.depth[pixel])
        seen = seen[np.argsort(depth[seen])]
        sphere, pixel = sphere[seen], pixel[seen]
        normal = np.column_stack([dx[sphere, i[seen]], dy[sphere, j[seen]], rise[seen]]) / radii[sphere, None]
        # Shading on a sphere of a few pixels is only noise.
        lit = (normal @ LIGHT).clip(0, 1)[:, None] if reach > SPECK_REACH else np.full((len(seen), 1), 0.85)
        self.depth[pixel] = depth[seen]
        self.colors[pixel, :3] = (colors[sphere] * (0.5 + 0.55 * lit) + 0.2 * lit**24).clip(0, 1)
        self.colors[pixel, 3] = 1
