nobase_dist_pkgdata_DATA += \
  io/python/holon/__init__.py \
  io/python/holon/__main__.py \
  io/python/holon/_clusters.py \
  io/python/holon/_comparison.py \
  io/python/holon/_export/__init__.py \
  io/python/holon/_export/animation.py \
  io/python/holon/_export/csv_table.py \
  io/python/holon/_export/h5md.py \
  io/python/holon/_export/lammps.py \
  io/python/holon/_export/pedpy.py \
  io/python/holon/_export/slots.py \
  io/python/holon/_field_picture.py \
  io/python/holon/_files.py \
  io/python/holon/_floors.py \
  io/python/holon/_fluid.py \
  io/python/holon/_fluid_picture.py \
  io/python/holon/_lanes.py \
  io/python/holon/_folders.py \
  io/python/holon/_grid.py \
  io/python/holon/_hierarchy.py \
  io/python/holon/_libraries.py \
  io/python/holon/_lineage.py \
  io/python/holon/_measures.py \
  io/python/holon/_norms_plot.py \
  io/python/holon/_picture.py \
  io/python/holon/_report/__init__.py \
  io/python/holon/_report/charts.py \
  io/python/holon/_report/comparison.py \
  io/python/holon/_report/evidence.py \
  io/python/holon/_report/page.html \
  io/python/holon/_report/page.py \
  io/python/holon/_report/run.py \
  io/python/holon/_report/scaling.py \
  io/python/holon/_report/search.py \
  io/python/holon/_report/sweep.py \
  io/python/holon/_report/tables.py \
  io/python/holon/_report/tree.py \
  io/python/holon/_report/verdicts.py \
  io/python/holon/_run.py \
  io/python/holon/_scaling.py \
  io/python/holon/_snapshot.py \
  io/python/holon/_spheres.py \
  io/python/holon/_substance_picture.py \
  io/python/holon/_sweep.py \
  io/python/holon/_table.py \
  io/python/holon/py.typed \
  io/python/pyproject.toml

# So that the program finds the package before it is installed.
all-local:
	$(AM_V_at)ln -sfn "$(abs_top_srcdir)/io/python" python
MOSTLYCLEANFILES += python
