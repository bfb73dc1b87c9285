"""What each learner is, and the operators that users write for them."""

from xcs_sim.learners.learner import Learner as Learner
from xcs_sim.learners.ucs import Ucs
from xcs_sim.learners.xcs import Xcs

# By the name that `learner=` takes, which is also that of its trial's module in kernel/learners/.
LEARNERS: dict[str, Learner] = {"xcs": Xcs(), "ucs": Ucs()}
RULE_SETS = {"cover": "a cover", "general": "the general rules", "best": "the best action map"}
