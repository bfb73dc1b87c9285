"""The plain-Python XCS of `xcs.py`, turned into a class with `act` and `learn`."""

from random import Random
from types import SimpleNamespace

from tests.oracles.xcs import XCS, alive


class Twin(XCS):
    def __init__(self, length, actions, seed, settings):
        world = SimpleNamespace(
            actions=actions, values=lambda at: "0123456789"[: settings.levels[at]]
        )
        super().__init__(world, settings, Random(seed).random)
        self.previous = None

    def act(self, situation, explore):
        self.time += explore
        self.string, self.explore = "".join(map(str, situation.tolist())), explore
        match_set = self.match_set(self.string)
        self.predictions = self.prediction_array(match_set)
        action = self.below(self.world.actions) if explore else self.best(self.predictions)
        self.action_set = [cl for cl in match_set if cl.action == action]
        return action

    def learn(self, reward, done, truncated):
        p, explore, ended = self.p, self.explore, done and not truncated
        if explore or p.exploit_updates:
            if self.previous:
                earlier_set, string, earlier_reward = self.previous
                self.update(alive(earlier_set), earlier_reward + p.gamma * max(self.predictions))
                if explore and p.ga_set == "previous":
                    self.discover(alive(earlier_set), string)
            if ended:
                self.update(alive(self.action_set), reward)
            if explore and (ended or p.ga_set == "current"):
                self.discover(alive(self.action_set), self.string)
        self.previous = None if done else (self.action_set, self.string, reward)

    def rules(self):
        return [vars(cl) for cl in self.population]
