nobase_dist_pkgdata_DATA += \
  examples/flows/stenosis.py \
  examples/flows/stenosis.stl \
  examples/flows/stenosis.vti
