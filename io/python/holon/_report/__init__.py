"""`holon report`: one page on a run, a comparison, a sweep or a scaling study."""

from pathlib import Path

import matplotlib

from .._comparison import Comparison
from .._files import Error, whole_file
from .._folders import open_folder
from .._run import Run
from .charts import STYLE
from .comparison import comparison_page
from .run import run_page
from .scaling import scaling_page
from .sweep import sweep_page


def write_report(folder: Path, out: Path | None) -> Path:
    results = open_folder(folder)
    path = out or folder / "report.html"
    if path.is_dir() or (path.exists() and path.suffix not in (".html", ".htm")):
        raise Error(path, "exists, and is not a page to replace; give --out a name that ends in .html")
    with whole_file(path) as part, matplotlib.rc_context(STYLE):
        if isinstance(results, Run):
            page = run_page(results)
        elif isinstance(results, Comparison):
            page = comparison_page(results)
        elif results._is_study:
            page = scaling_page(results)
        else:
            page = sweep_page(results)
        part.write_text(page.html(), encoding="utf-8", errors="replace")
    return path
