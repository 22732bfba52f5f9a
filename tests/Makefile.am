unit_sources = \
  tests/unit/main.c \
  tests/unit/models.c \
  tests/unit/models.h \
  tests/unit/suites.h \
  tests/unit/terms.c \
  tests/unit/terms.h \
  tests/unit/test_borders.c \
  tests/unit/test_calibration.c \
  tests/unit/test_combinations.c \
  tests/unit/test_csv.c \
  tests/unit/test_deltas.c \
  tests/unit/test_grid.c \
  tests/unit/test_lanes.c \
  tests/unit/test_lattice.c \
  tests/unit/test_maths.c \
  tests/unit/test_memory.c \
  tests/unit/test_mpi_large.c \
  tests/unit/test_mpi_partition.c \
  tests/unit/test_mpi_validate.c \
  tests/unit/test_near.c \
  tests/unit/test_number_text.c \
  tests/unit/test_packed_pairs.c \
  tests/unit/test_parser.c \
  tests/unit/test_random.c \
  tests/unit/test_region.c \
  tests/unit/test_route.c \
  tests/unit/test_routine.c \
  tests/unit/test_stl.c \
  tests/unit/test_walls.c \
  tests/unit/test_ways.c

EXTRA_DIST += \
  tests/browser.py \
  tests/conftest.py \
  tests/fidelity.py \
  tests/graphs.py \
  tests/layers.py \
  tests/moments.py \
  tests/plans.py \
  tests/random_data.py \
  tests/random_groups.py \
  tests/random_links.py \
  tests/random_models.py \
  tests/random_turns.py \
  tests/run-unit \
  tests/serial_patches.py \
  tests/sticky_models.py \
  tests/system/abstraction_cases/compression.yaml \
  tests/system/abstraction_cases/lysis.yaml \
  tests/system/abstraction_cases/pinned-contagion.yaml \
  tests/system/abstraction_cases/plaque.yaml \
  tests/system/abstraction_cases/polymer.yaml \
  tests/system/abstraction_cases/sorting.yaml \
  tests/system/abstraction_cases/stages.yaml \
  tests/system/abstraction_cases/wound.yaml \
  tests/system/cases/input/hash-rows.csv \
  tests/system/cases/input/hash-rows.yaml \
  tests/system/cases/input/ids-from-zero.csv \
  tests/system/cases/input/ids-from-zero.yaml \
  tests/system/cases/input/lammps-dump.dump \
  tests/system/cases/input/lammps-dump.yaml \
  tests/system/cases/input/no-header.csv \
  tests/system/cases/input/no-header.yaml \
  tests/system/cases/input/type-with-space.csv \
  tests/system/cases/input/type-with-space.yaml \
  tests/system/cases/input/unused-cells-left-off.csv \
  tests/system/cases/input/unused-cells-left-off.yaml \
  tests/system/cases/input/vtk-text-field.vtk \
  tests/system/cases/input/vtk-text-field.yaml \
  tests/system/cases/input/walls-in-geojson.geojson \
  tests/system/cases/input/walls-in-geojson.yaml \
  tests/system/cases/language/bare-name-in-query.yaml \
  tests/system/cases/language/dead-write.yaml \
  tests/system/cases/language/event-condition.yaml \
  tests/system/cases/language/lost-messages.yaml \
  tests/system/cases/language/missing-agent.yaml \
  tests/system/cases/language/no-spread.yaml \
  tests/system/cases/numerics/far-wells.yaml \
  tests/system/cases/numerics/lattice-neighbours.yaml \
  tests/system/cases/numerics/narrow-route.yaml \
  tests/system/cases/numerics/seam-wall.yaml \
  tests/system/cases/numerics/slow-crawl.yaml \
  tests/system/cases/numerics/thin-volumes.yaml \
  tests/system/cases/numerics/whole-positions.yaml \
  tests/system/cases/substances/booked-uptake.yaml \
  tests/system/cases/substances/smell-at-a-door.yaml \
  tests/system/format_1/model.yaml \
  tests/system/format_1/step-0000000047.h5 \
  tests/system/format_1_groups/model.yaml \
  tests/system/format_1_groups/step-0000000047.h5 \
  tests/system/format_1_refused/model.yaml \
  tests/system/format_1_refused/step-0000000005.h5 \
  tests/system/format_2/model.yaml \
  tests/system/format_2/step-0000000047.h5 \
  tests/system/format_3/model.yaml \
  tests/system/format_3/step-0000000047.h5 \
  tests/system/format_3_substances/model.yaml \
  tests/system/format_3_substances/step-0000000005.h5 \
  tests/system/mock_cluster.py \
  tests/system/test_abstraction_cases.py \
  tests/system/test_bad_models.py \
  tests/system/test_bench.py \
  tests/system/test_bodies.py \
  tests/system/test_bonds.py \
  tests/system/test_cases.py \
  tests/system/test_categories.py \
  tests/system/test_checkpoints.py \
  tests/system/test_cli.py \
  tests/system/test_clusters.py \
  tests/system/test_command_sequences.py \
  tests/system/test_compare.py \
  tests/system/test_consistency.py \
  tests/system/test_data.py \
  tests/system/test_evidence.py \
  tests/system/test_examples.py \
  tests/system/test_export.py \
  tests/system/test_fields.py \
  tests/system/test_fixed_schedule.py \
  tests/system/test_flow_files.py \
  tests/system/test_advection.py \
  tests/system/test_reading_flows.py \
  tests/system/test_fluid.py \
  tests/system/test_fluid_output.py \
  tests/system/test_geojson.py \
  tests/system/test_geometry.py \
  tests/system/test_groups.py \
  tests/system/test_ignored_keys.py \
  tests/system/test_infer.py \
  tests/system/test_inputs.py \
  tests/system/test_install.py \
  tests/system/test_invariance.py \
  tests/system/test_language.py \
  tests/system/test_layers.py \
  tests/system/test_limits.py \
  tests/system/test_links.py \
  tests/system/test_locks.py \
  tests/system/test_matter_output.py \
  tests/system/test_meaning.py \
  tests/system/test_measures.py \
  tests/system/test_member_rules.py \
  tests/system/test_memory.py \
  tests/system/test_messages.py \
  tests/system/test_minds.py \
  tests/system/test_mixtures.py \
  tests/system/test_motion.py \
  tests/system/test_mpi_io.py \
  tests/system/test_neighbours.py \
  tests/system/test_norms.py \
  tests/system/test_order.py \
  tests/system/test_outbreak.py \
  tests/system/test_output.py \
  tests/system/test_pair_laws.py \
  tests/system/test_partition.py \
  tests/system/test_patches.py \
  tests/system/test_perception.py \
  tests/system/test_population.py \
  tests/system/test_processes.py \
  tests/system/test_python.py \
  tests/system/test_random_models.py \
  tests/system/test_reactions.py \
  tests/system/test_report.py \
  tests/system/test_resume.py \
  tests/system/test_roads.py \
  tests/system/test_routes.py \
  tests/system/test_scale.py \
  tests/system/test_scaling.py \
  tests/system/test_shared_terms.py \
  tests/system/test_sharing.py \
  tests/system/test_sites.py \
  tests/system/test_slurm.py \
  tests/system/test_small_numbers.py \
  tests/system/test_spaceless.py \
  tests/system/test_status.py \
  tests/system/test_sticky_models.py \
  tests/system/test_streams.py \
  tests/system/test_submit.py \
  tests/system/test_substance_walls.py \
  tests/system/test_substances.py \
  tests/system/test_sweep.py \
  tests/system/test_tables.py \
  tests/system/test_time.py \
  tests/system/test_tolerance.py \
  tests/system/test_tutorial.py \
  tests/system/test_uptake.py \
  tests/system/test_uses.py \
  tests/system/test_variants.py \
  tests/system/test_vessel_ends.py \
  tests/system/test_viewer.py \
  tests/system/test_walking.py \
  tests/system/test_world.py \
  tests/system/test_zero_spread.py \
  tests/validation/arm/GNUmakefile \
  tests/validation/arm/driver.c \
  tests/validation/arm/one_rank.c \
  tests/validation/test_arm.py \
  tests/validation/test_builds.py \
  tests/validation/test_crowds.py \
  tests/validation/test_detail.py \
  tests/validation/test_many_sticky_models.py \
  tests/validation/test_features.py \
  tests/validation/test_fluids.py \
  tests/validation/test_readers.py \
  tests/validation/test_households.py \
  tests/validation/test_traffic.py \
  tests/validation/test_vessels.py \
  tests/viewer/viewer.test.mjs \
  tests/with-mpi \
  tests/with-slurm

if UNIT_TESTS
check_PROGRAMS = tests/unit/unit
tests_unit_unit_SOURCES = $(unit_sources)
tests_unit_unit_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
# main.c intercepts failed assertions, which Check has no hook for.
tests_unit_unit_LDFLAGS = -Wl,--wrap=_ck_assert_failed
tests_unit_unit_LDADD = libholon.a $(sanitizer_objects) $(CHECK_LIBS)

# These are not files: the driver reads the rank count from the name.
TESTS = tests/ranks-1 tests/ranks-2 tests/ranks-4 tests/ranks-7
$(TESTS): $(check_PROGRAMS)
LOG_COMPILER = $(top_srcdir)/tests/run-unit
AM_LOG_FLAGS = tests/unit/unit$(EXEEXT)
AM_TESTS_ENVIRONMENT = export MPIRUN='$(MPIRUN)';
else
check-local:
	@echo "make check needs $(MISSING_FOR_CHECK); configure again once that is installed" >&2; exit 1
endif

# `make tidy` leaves a stamp for each source that passes clang-tidy, so a second run checks only what changed.
tidy_inputs = $(libholon_a_SOURCES) $(kernel_sources) $(holon_SOURCES) $(unit_sources) $(noinst_HEADERS) \
  src/geometry/projection_absent.c src/view/server_absent.c
tidy_stamps = $(patsubst %.c,%.tidy,$(filter %.c,$(tidy_inputs)))
CLEANFILES = $(tidy_stamps)

# The analyser follows a ninth as many paths as it would by default, or it would take most of the time that CI has.
tidy_effort = -Xclang -analyzer-config -Xclang max-nodes=25000

.PHONY: tidy
tidy: $(tidy_stamps)
%.tidy: %.c $(filter %.h,$(tidy_inputs)) .clang-tidy
	$(AM_V_GEN)clang-tidy --quiet $< -- -fno-caret-diagnostics $(tidy_effort) $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(CHECK_CFLAGS) \
	  $(if $(filter %_kernel.c,$<),$(libportable_a_CFLAGS),$(AM_CFLAGS))
	@$(MKDIR_P) $(@D) && touch $@
