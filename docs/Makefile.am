nobase_dist_doc_DATA = \
  docs/abstraction.md \
  docs/checkpoints.md \
  docs/clot.png \
  docs/commands.md \
  docs/crowds.md \
  docs/crowds.png \
  docs/design.md \
  docs/detail.md \
  docs/extending.md \
  docs/flows.md \
  docs/install.md \
  docs/jobs.md \
  docs/language.md \
  docs/living.md \
  docs/minds.md \
  docs/model.md \
  docs/motion.md \
  docs/norms.md \
  docs/output.md \
  docs/performance.md \
  docs/python.md \
  docs/roads.md \
  docs/scaling.md \
  docs/sites.md \
  docs/tutorial.md \
  docs/viewer.md \
  docs/viewer.png
