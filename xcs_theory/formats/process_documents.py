"""A decision process as a part of our JSON."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from xcs_theory.conditions import VALUES
from xcs_theory.errors import InputError
from xcs_theory.formats.transition_tables import outcome_rows
from xcs_theory.problems.processes import from_outcomes
from xcs_theory.problems.transitions import Grid, Transitions

Number = Annotated[int, Field(ge=-1, lt=2**31)]


class ProcessPart(BaseModel):
    """An outcome is (state, action, next state or -1 for an end, chance, reward)."""

    model_config = ConfigDict(allow_inf_nan=False)

    gamma: float
    inputs: list[Annotated[str, Field(pattern="^[0-9a-zA-Z]+$")]]
    outcomes: list[tuple[Number, Number, Number, float, float]]
    starts: list[float] | None = None
    names: list[str] | None = None
    attributes: list[tuple[str, list[str]]] | None = None
    rows: list[str] | None = None
    cells: list[tuple[Number, Number]] | None = None

    def process(self, gamma: float | None) -> Transitions:
        if len(set(map(len, self.inputs))) != 1:
            raise InputError("the states need inputs of one length; export the file again")
        return from_outcomes(
            [[VALUES[symbol] for symbol in text] for text in self.inputs],
            self.outcomes,
            self.gamma if gamma is None else gamma,
            self.starts,
            self.names,
            self.attributes,
            Grid.of(self.rows, self.cells) if self.rows and self.cells else None,
        )


def process_part(process: Transitions) -> dict[str, object]:
    return {
        "gamma": process.gamma,
        "inputs": process.spelled,
        "outcomes": outcome_rows(process),
        "starts": None if process.starts is None else process.starts.tolist(),
        "names": process.names,
        "attributes": process.attributes,
        "rows": process.grid and process.grid.rows,
        "cells": process.grid and process.grid.cells.tolist(),
    }
