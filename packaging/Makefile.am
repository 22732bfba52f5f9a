EXTRA_DIST += \
  packaging/conda/recipe.yaml \
  packaging/conda/variants.yaml \
  packaging/spack/spack_repo/holon/packages/holon/package.py \
  packaging/spack/spack_repo/holon/repo.yaml
