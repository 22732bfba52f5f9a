"""Random graphs of sites as CSV files, and what a snapshot says of a graph."""

import h5py
import numpy as np
from scipy import sparse, spatial


class Graph:
    """Near points are joined, and a few far ones. One site has no arc, and the ids have gaps."""

    def __init__(self, holon, seed, count=160, lengths="drawn"):
        random = np.random.default_rng(seed)
        self.ids = np.sort(random.choice(40 * count, count, replace=False))
        self.ids[0] = 0
        self.points = random.uniform(0, np.sqrt(count), (count, 2))
        near = spatial.cKDTree(self.points[:-1]).query_pairs(1.3)
        far = {tuple(sorted(random.choice(count - 1, 2, replace=False))) for _ in range(count // 20)}
        pairs = np.array(sorted(near | far))
        length = {
            "drawn": random.uniform(0.2, 2, len(pairs)),
            "equal": np.ones(len(pairs)),
            "measured": np.linalg.norm(self.points[pairs[:, 0]] - self.points[pairs[:, 1]], axis=1),
        }[lengths]
        self.matrix = sparse.coo_matrix((length, pairs.T), (count, count)).tocsr()
        self.matrix += self.matrix.T
        nodes = [
            f"{self.ids[i]},{self.points[i, 0]!r},{self.points[i, 1]!r}" for i in random.permutation(count)
        ]
        holon.write("nodes.csv", "\n".join(["id,x,y", *nodes]))
        column = "length" if lengths != "measured" else "note"
        arcs = [f"{self.ids[a]},{self.ids[b]},{d!r}" for (a, b), d in zip(pairs, length, strict=True)]
        holon.write("arcs.csv", "\n".join([f"from,to,{column}", *arcs]))

    def index(self, ids):
        return np.searchsorted(self.ids, ids)

    def adjacent(self, site):
        return self.ids[self.matrix[self.index(site)].indices].tolist()

    def distances(self, sites):
        return sparse.csgraph.dijkstra(self.matrix, indices=self.index(sites), min_only=True)


def read_arcs(run):
    """Each arc's length by its ends, from the last snapshot."""
    with h5py.File(run.snapshots[-1]) as file:
        ends = zip(file["arcs/from"][()].tolist(), file["arcs/to"][()].tolist(), strict=True)
        return dict(zip(ends, file["arcs/length"][()], strict=True))
