"""Problems that are built in."""

from quidpro.planning.catalogue.grids import DeepSeaTreasure, ResourceGathering, SocialRobot
from quidpro.planning.catalogue.mining import MiningDay
from quidpro.planning.catalogue.recipe import ProblemRecipe
from quidpro.planning.catalogue.roads import RoadMaintenance

BUILT_IN: dict[str, type[ProblemRecipe]] = {
    "mining-day": MiningDay,
    "deep-sea-treasure": DeepSeaTreasure,
    "resource-gathering": ResourceGathering,
    "social-robot": SocialRobot,
    "road-maintenance": RoadMaintenance,
}
