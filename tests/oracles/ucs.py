"""UCS in plain Python, with XCS's GA and deletion. A rule's `prediction` holds its accuracy."""

from tests.oracles.xcs import XCS, micros


class UCS(XCS):
    def episode(self, explore):
        state = self.world.start(self.below)
        string = self.world.sense(state)
        if not explore:
            votes = [0.0] * self.world.actions
            for cl in self.matching(string):
                votes[cl.action] += cl.fitness
            return self.world.outcome(state, self.best(votes), 1)

        self.time += 1
        payoffs = self.world.feedback(state)
        label = self.best(payoffs)
        while not (correct_set := [cl for cl in self.matching(string) if cl.action == label]):
            self.insert(
                self.rule(self.covering(string), label, 1.0, fitness=1.0, time_stamp=self.time)
            )
            self.delete()
        match_set = self.matching(string)
        right = [cl for cl in match_set if payoffs[cl.action] == max(payoffs)]
        self.learn(match_set, right, micros(correct_set))
        if self.p.as_subsumption:
            self.subsume_in_set(correct_set)
        self.discover([cl for cl in correct_set if cl.numerosity], string)

    def matching(self, string):
        return [cl for cl in self.population if cl.matches(string)]

    def learn(self, match_set, right, niche_size):
        p = self.p
        for cl in match_set:
            correct = round(cl.prediction * cl.experience) + (cl in right)
            cl.experience += 1
            cl.prediction = correct / cl.experience
            if cl in right:
                cl.set_size = (cl.set_size * (correct - 1) + niche_size) / correct
        claims = {cl: self.accuracy(cl.prediction) * cl.numerosity for cl in right}
        for cl in match_set:
            if p.fitness_sharing:
                cl.fitness += p.beta * (claims.get(cl, 0) / sum(claims.values()) - cl.fitness)
            else:
                cl.fitness = max(cl.prediction**p.nu * cl.numerosity, 1e-100)

    def accuracy(self, share):
        return 1 if share > self.p.acc_0 else self.p.alpha * (share / self.p.acc_0) ** self.p.nu

    def could_subsume(self, cl):
        return cl.experience > self.p.theta_sub and cl.prediction > self.p.acc_0
