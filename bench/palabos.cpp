// Times Palabos 1.5 on the cells of a vessel: D3Q19 and BGK, in sparse blocks, with plain bounce-back all
// round. Usage: palabos CELLS float|double BLOCK_WIDTH STEPS. CELLS has three 32-bit indices for each fluid
// cell.
#include "palabos3D.h"

// Not all of palabos3D.hh, whose multigrid does not compile with a present GCC.
#include "atomicBlock/headers3D.hh"
#include "basicDynamics/headers3D.hh"
#include "boundaryCondition/headers3D.hh"
#include "coProcessors/headers3D.hh"
#include "core/headers3D.hh"
#include "dataProcessors/headers3D.hh"
#include "latticeBoltzmann/headers3D.hh"
#include "multiBlock/headers3D.hh"
#include "parallelism/headers3D.hh"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

using namespace plb;
using descriptors::D3Q19Descriptor;

namespace {

enum Kind : char { UNUSED, WALL, FLUID };

// The fluid's cells, and around them those that it streams into.
struct Vessel {
  plint size[3] = {0, 0, 0}, fluid_cells = 0;
  std::vector<Kind> kinds;

  explicit Vessel(const char *path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<Dot3D> cells;
    for (uint32_t at[3]; file.read(reinterpret_cast<char *>(at), sizeof at); fluid_cells++) {
      cells.push_back(Dot3D(at[0] + 1, at[1] + 1, at[2] + 1));
      for (int axis = 0; axis < 3; axis++) size[axis] = std::max<plint>(size[axis], at[axis] + 3);
    }
    kinds.resize(size[0] * size[1] * size[2], UNUSED);
    for (const Dot3D &cell : cells)
      for (const int *c : D3Q19Descriptor<float>::c)
        kinds[index(cell.x + c[0], cell.y + c[1], cell.z + c[2])] = WALL;
    for (const Dot3D &cell : cells) kinds[index(cell.x, cell.y, cell.z)] = FLUID;
  }

  plint index(plint x, plint y, plint z) const {
    return (x * size[1] + y) * size[2] + z;
  }
  Box3D box() const {
    return Box3D(0, size[0] - 1, 0, size[1] - 1, 0, size[2] - 1);
  }
  Kind at(plint x, plint y, plint z) const {
    return contained(x, y, z, box()) ? kinds[index(x, y, z)] : UNUSED;
  }
};

template <typename Visit> void for_cells(Box3D box, Visit visit) {
  for (plint x = box.x0; x <= box.x1; x++)
    for (plint y = box.y0; y <= box.y1; y++)
      for (plint z = box.z0; z <= box.z1; z++) visit(x, y, z);
}

// Each block is shrunk to the cells that it uses, and left out if there are none.
std::vector<Box3D> cut_blocks(const Vessel &vessel, plint width) {
  std::vector<Box3D> blocks;
  plint counts[3];
  for (int axis = 0; axis < 3; axis++) counts[axis] = (vessel.size[axis] + width - 1) / width;
  auto edge = [&](int axis, plint block) { return block * vessel.size[axis] / counts[axis]; };
  for_cells(Box3D(0, counts[0] - 1, 0, counts[1] - 1, 0, counts[2] - 1), [&](plint i, plint j, plint k) {
    Box3D whole(edge(0, i), edge(0, i + 1) - 1, edge(1, j), edge(1, j + 1) - 1, edge(2, k),
                edge(2, k + 1) - 1);
    std::vector<Box3D> used;
    for_cells(whole, [&](plint x, plint y, plint z) {
      Box3D cell(x, x, y, y, z, z);
      if (vessel.at(x, y, z) != UNUSED) used.assign(1, used.empty() ? cell : bound(used[0], cell));
    });
    blocks.insert(blocks.end(), used.begin(), used.end());
  });
  return blocks;
}

// The ranks get equal stretches of the vessel along x.
MultiBlockManagement3D share_blocks(const Vessel &vessel, const std::vector<Box3D> &blocks) {
  SparseBlockStructure3D structure(vessel.box());
  ExplicitThreadAttribution *ranks = new ExplicitThreadAttribution;
  plint total = 0, before = 0;
  for (const Box3D &block : blocks) total += block.nCells();
  for (plint id = 0; id < static_cast<plint>(blocks.size()); before += blocks[id++].nCells()) {
    structure.addBlock(blocks[id], id);
    ranks->addBlock(id, (before + blocks[id].nCells() / 2) * global::mpi().getSize() / total);
  }
  return MultiBlockManagement3D(structure, ranks, 1);
}

// Solid cells share one object for their dynamics, which is faster than one each. A lattice would delete
// that many times, so it is never destroyed.
template <typename T> void run(const Vessel &vessel, plint width, int steps) {
  DefaultMultiBlockPolicy3D &policy = defaultMultiBlockPolicy3D();
  auto &lattice = *new MultiBlockLattice3D<T, D3Q19Descriptor>(
      share_blocks(vessel, cut_blocks(vessel, width)), policy.getBlockCommunicator(),
      policy.getCombinedStatistics(), policy.getMultiCellAccess<T, D3Q19Descriptor>(),
      new BGKdynamics<T, D3Q19Descriptor>(1.25));
  initializeAtEquilibrium(lattice, vessel.box(), T(1), Array<T, 3>(0.01, 0.002, 0.001));
  lattice.initialize();
  Dynamics<T, D3Q19Descriptor> *solid[] = {new NoDynamics<T, D3Q19Descriptor>,
                                           new BounceBack<T, D3Q19Descriptor>(1)};
  for (plint id : lattice.getLocalInfo().getBlocks()) {
    auto &block = lattice.getComponent(id);
    Dot3D corner = block.getLocation();
    for_cells(block.getBoundingBox(), [&](plint x, plint y, plint z) {
      Kind kind = vessel.at(corner.x + x, corner.y + y, corner.z + z);
      if (kind != FLUID) block.attributeDynamics(x, y, z, solid[kind]);
    });
  }
  lattice.toggleInternalStatistics(false);
  for (int step = 0; step < 3; step++) lattice.collideAndStream();
  global::mpi().barrier();
  double start = global::mpi().getTime();
  for (int step = 0; step < steps; step++) lattice.collideAndStream();
  global::mpi().barrier();
  double seconds = global::mpi().getTime() - start, density = computeAverageDensity(lattice);
  if (global::mpi().isMainProcessor())
    std::printf("seconds %.6f updates %ld density %.6f\n", seconds,
                static_cast<long>(vessel.fluid_cells * steps), density);
}

} // namespace

int main(int argc, char **argv) {
  plbInit(&argc, &argv);
  if (argc != 5) return std::fputs("usage: palabos CELLS float|double BLOCK_WIDTH STEPS\n", stderr), 2;
  (std::string(argv[2]) == "float" ? run<float> : run<double>)(Vessel(argv[1]), std::stoi(argv[3]),
                                                               std::stoi(argv[4]));
}
