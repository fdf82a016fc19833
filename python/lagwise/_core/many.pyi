from collections.abc import Callable
from typing import TypeAlias

from lagwise._types import Array, Names
from lagwise.arima.form import ARIMAForm, SearchOptions, SearchResult, Tables

_Recipe: TypeAlias = ARIMAForm | tuple[SearchOptions, list[int]]
_Reporter: TypeAlias = Callable[[int, int], None] | None

def fit(
    recipe: _Recipe, data: Tables, edges: list[int], names: Names, reporter: _Reporter
) -> list[SearchResult | Exception]: ...
def forecast(
    recipe: _Recipe,
    data: Tables,
    edges: list[int],
    names: Names,
    steps: int,
    level: float,
    reporter: _Reporter,
) -> tuple[Array, list[tuple[int, Exception]], list[int]]: ...
