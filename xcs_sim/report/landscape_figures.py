"""The documented path of the Karnaugh map, which the theory draws."""

from xcs_theory.difficulty.landscape_figures import karnaugh_figure as karnaugh_figure
