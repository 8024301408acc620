"""The plot in docs/performance.md."""

from matplotlib.figure import Figure


def draw(panels, path):
    """A bar chart for each of `panels`, which map a title to rates by name."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    heights = [len(rates) for rates in panels.values()]
    for axes, (title, rates) in zip(
        figure.subplots(len(panels), height_ratios=heights), panels.items(), strict=True
    ):
        names = [name.replace("`", "") for name in rates]
        colours = ["#1f6feb" if "sudokuq" in name else "#9aa4af" for name in names]
        bars = axes.barh(names, list(rates.values()), color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=4)
        axes.set_title(title, loc="left")
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.set_xticks([])
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=110)
