"""A population that runs start from, checked before the kernel sees it."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xcs_sim.kernel.state import NEGLIGIBLE
from xcs_sim.learners.parameters import MAX_POPULATION, Parameters
from xcs_theory.conditions import Rule
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

if TYPE_CHECKING:
    import pandas as pd

GivenRules: TypeAlias = "pd.DataFrame | Iterable[Rule | Mapping[str, Any]]"
_WHAT_IT_IS = "a population must be a table like Simulation.population(), or a list of rules"


class _Classifier(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    condition: str
    action: Annotated[int, Field(ge=0)]
    prediction: float
    error: Annotated[float, Field(ge=0)] = 0.0
    fitness: Annotated[float, Field(ge=NEGLIGIBLE, le=MAX_POPULATION)] = 1.0
    set_size: Annotated[float, Field(ge=1, le=1e7)] = 1.0
    experience: Annotated[int, Field(ge=0, le=2**40)] = 0
    numerosity: Annotated[int, Field(ge=1)] = 1
    time_stamp: Annotated[int, Field(ge=-(2**40), le=2**40)] = 0


@dataclass(frozen=True, eq=False)
class StartingPopulation:
    """`columns` has a list for each field of a rule."""

    columns: Mapping[str, list[Any]]

    @classmethod
    def of(cls, given: Any, problem: Problem, parameters: Parameters) -> "StartingPopulation":
        """From GivenRules. Rules with a `payoff`, as [O]'s, start out experienced and share N."""
        if not isinstance(given, Iterable):
            raise InputError(_WHAT_IT_IS)
        rows = given.to_dict("records") if hasattr(given, "to_dict") else list(given)
        share = max(1, parameters.population_size // max(len(rows), 1))
        settled = {"numerosity": share, "set_size": share, "experience": parameters.theta_sub + 1}
        checked: dict[tuple[str, int], dict[str, Any]] = {}
        own = [name for plug_in in parameters.plug_ins.values() for name, _ in plug_in.fields]
        own = [name for name in own if any(isinstance(r, Mapping) and name in r for r in rows)]
        for number, row in enumerate(rows):
            row = vars(row) if isinstance(row, Rule) else row
            if isinstance(row, Mapping) and "payoff" in row and "prediction" not in row:
                row = {**settled, **row, "prediction": row["payoff"]}
            rule = _checked(row, number, problem, parameters)
            if (rule.condition, rule.action) in checked:
                raise InputError(f"rule {number} is given twice; give it once, with a numerosity")
            checked[rule.condition, rule.action] = rule.model_dump()
            for name in own:
                if not (isinstance(row.get(name), Real) and math.isfinite(row[name])):
                    raise InputError(f"rule {number}: {name} must be a finite number")
                checked[rule.condition, rule.action][name] = float(row[name])
        names = *_Classifier.model_fields, *own
        columns = {name: [rule[name] for rule in checked.values()] for name in names}
        # Another program's time stamps count from its start; the latest stands for the present.
        now = max([0, *columns["time_stamp"]])
        return cls(columns | {"time_stamp": [stamp - now for stamp in columns["time_stamp"]]})

    def __len__(self) -> int:
        return len(self.columns["action"])

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.columns).encode()).hexdigest()

    def require_room(self, parameters: Parameters) -> None:
        if (micros := sum(self.columns["numerosity"])) > parameters.population_size:
            raise InputError(f"these rules need population_size={micros} or more")


def _checked(row: Any, number: int, problem: Problem, parameters: Parameters) -> _Classifier:
    if not isinstance(row, Mapping):
        raise InputError(_WHAT_IT_IS)
    try:
        rule = _Classifier.model_validate(parameters.algorithm.kernel_fields(row))
        problem.require_rule(rule.condition, rule.action)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"rule {number}: {first['loc'][0]}: {first['msg']}") from None
    except InputError as error:
        raise InputError(f"rule {number}: {error}") from None
    return rule
