import itertools

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from nengo_cerebellum.reports.panels import panels
from nengo_cerebellum.reports.stacking import WIDTH, stack


def test_stacked_panels_stand_alone_and_apart():
    figure, axes = panels(2, 2, 5, sharex=True, sharey=True)
    axes[0, 1].set_title("A title that is too long for a phone's single line")
    axes[1, 0].set(xlabel="Time (s)", ylabel="Error (mm)")
    axes[1, 0].plot([0, 1200], label="hand")
    figure.legend()
    stack(figure)
    FigureCanvasAgg(figure).draw()
    assert figure.get_figwidth() == pytest.approx(WIDTH)
    assert (axes[0, 1].get_xlabel(), axes[1, 1].get_ylabel()) == (
        "Time (s)",
        "Error (mm)",
    )
    boxes = [part.get_tightbbox() for part in [*axes.flat, *figure.legends]]
    assert all(above.y0 >= below.y1 for above, below in itertools.pairwise(boxes))
    assert all(figure.bbox.contains(*p) for box in boxes for p in (box.p0, box.p1))
