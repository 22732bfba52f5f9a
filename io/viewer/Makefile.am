# The page is built by npm, which ./dev runs. A tarball has it built, so holon needs no Node.
EXTRA_DIST += \
  io/viewer/eslint.config.js \
  io/viewer/package-lock.json \
  io/viewer/package.json \
  io/viewer/src \
  io/viewer/tsconfig.json

viewer_pages = $(wildcard $(top_srcdir)/io/viewer/dist/*)

# So that the program finds the page before it is installed.
all-local: link-viewer
.PHONY: link-viewer
link-viewer:
	$(AM_V_at)ln -sfn "$(abs_top_srcdir)/io/viewer/dist" viewer
MOSTLYCLEANFILES += viewer

dist-hook:
	@test -n "$(viewer_pages)" || { echo "the viewer's page is not built; run ./dev build first" >&2; exit 1; }
	$(MKDIR_P) "$(distdir)/io/viewer/dist" && cp $(viewer_pages) "$(distdir)/io/viewer/dist"

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/io/viewer"
	$(if $(viewer_pages),$(INSTALL_DATA) $(viewer_pages) "$(DESTDIR)$(pkgdatadir)/io/viewer")

uninstall-local:
	rm -f $(foreach page,index.html viewer.js viewer.css,"$(DESTDIR)$(pkgdatadir)/io/viewer/$(page)")
