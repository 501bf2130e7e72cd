"""The pendubot's learned controllers, and the trainings that make them."""

from studio.contracts.controller import Controller
from studio.contracts.training import Training

CONTROLLERS: dict[str, type[Controller]] = {}
TRAININGS: dict[str, type[Training]] = {}
