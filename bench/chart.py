"""Draws every ratio in the speed tables of docs/benchmarks.md, a row for each section."""

import re
import statistics
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

FASTER, SLOWER, GUIDE = "#2166ac", "#d6402b", "#777777"
TICKS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 100]


def ratios_by_section(page: str) -> dict[str, list[float]]:
    sections = re.findall(r"^### (.+)\n((?:(?!^#).*\n)*)", page, re.MULTILINE)
    return {
        title.replace("`", ""): list(map(float, ratios))
        for title, text in sections
        if (ratios := re.findall(r"\*\*([\d.]+)x\*\*", text))
    }


def draw(page: Path) -> None:
    sections = ratios_by_section(page.read_text())
    figure = Figure(figsize=(8, 1 + 0.3 * len(sections)), layout="constrained")
    axes = figure.subplots()
    for row, ratios in enumerate(sections.values()):
        shown = np.clip(ratios, TICKS[0], TICKS[-1])
        spread = 0.4 * (np.arange(len(ratios)) * 0.618 % 1 - 0.5)
        colours = np.where(shown < 1, SLOWER, FASTER)
        axes.scatter(shown, row + spread, s=14, c=colours, alpha=0.65, linewidths=0)
        axes.vlines(statistics.median(shown), row - 0.35, row + 0.35, colors="black")
    axes.axvline(1, color=GUIDE)
    axes.axvline(2, color=GUIDE, linestyle=":")
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"≤ {TICKS[0]}x", *(f"{x:g}x" for x in TICKS[1:-1]), f"≥ {TICKS[-1]}x"])
    axes.set_yticks(range(len(sections)), list(sections))
    axes.set_ylim(len(sections) - 0.5, -0.5)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("The fastest peer's time over ours. A dot is a cell, and a bar the median.")
    figure.savefig(page.with_name("speed.png"), dpi=110, metadata={"Software": None})
